#!/bin/sh
# Shows that the fault tests can fail. It builds souk with one safeguard taken out, and demands that a test names
# the harm. The patched copy reaches the compiler through an overlay, so the product has no such switch.
set -eu
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# under_faults POINTS
under_faults() {
	go build -overlay "$work/overlay.json" -o "$work/souk" . &&
		go test ./test/faults -count=1 -run UnderFaults -souk "$work/souk" -hires 20 -points "$1"
}

on_three_nodes() {
	SOUK_TEST_REQUIRE=postgres go test -overlay "$work/overlay.json" ./test/nodes -count=1 -run ThreeNodes/do_not_cross
}

# sabotage NAME FILE FINDING SED-SCRIPT TEST [ARGUMENT]
sabotage() {
	sed -e "$4" "$2" >"$work/patched.go"
	if cmp -s "$2" "$work/patched.go"; then
		echo "$1: the patch no longer fits $2" >&2
		exit 1
	fi
	printf '{"Replace": {"%s": "%s"}}' "$PWD/$2" "$work/patched.go" >"$work/overlay.json"
	if "$5" "${6:-}" >"$work/log" 2>&1; then
		echo "$1: the test passed, and should not have" >&2
		exit 1
	fi
	if ! grep -q "$3" "$work/log"; then
		cat "$work/log" >&2
		echo "$1: the test failed without finding that $3" >&2
		exit 1
	fi
	echo "$1: caught"
	grep -m 1 "$3" "$work/log" | cut -c 1-200
}

sabotage "a payment sent before it is stored" internal/payment/buyer/sign.go "a hire was paid twice" \
	's/err = p.hold(ctx, limits)$/p.post(ctx, p.Payment); &/' under_faults 'a paid reply|is confirmed'

sabotage "a seller that keeps no claims" internal/payment/seller/claims.go "a paid result was lost" \
	's/^func (c \*Claims) Create(.*{$/& if claim.Key[:5] != "souk-" { return nil }/' under_faults 'its claim open|mid-job'

sabotage "a document that any worker may see" manager/choice.go "a stranger saw a document" \
	's/Private: step.Document/Private: false \&\& step.Document/' under_faults 'a query is accepted'

sabotage "a buyer that does not dispute a missing output" internal/payment/buyer/escrow_wait.go "a liar was paid from escrow" \
	's/if job.State != escrow.Delivered {/if true {/' under_faults 'a query is accepted'

sabotage "a total that rises by more than the price" internal/payment/buyer/channel.go "a channel paid for other than what was delivered" \
	's/rise := next.Price/& + 1/' under_faults 'a total is stored'

sabotage "a payment that does not lock its session's row" manager/limits.go "a cancelled query was paid for" \
	's/journal.Lock(db, id)/journal.Lock(db, "")/' on_three_nodes
