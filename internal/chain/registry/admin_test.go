package registry_test

import (
	"crypto/sha256"
	"testing"

	"github.com/stellar/go-stellar-sdk/strkey"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/contracts"
	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/registry"
	"souk/internal/chain/registry/registrytest"
	"souk/internal/chain/stellarrpc"
	"souk/internal/testkit/expect"
)

// nextVersion is the contract with an empty custom section added, which changes its hash.
func nextVersion() []byte { return append(contracts.RegistryWasm(), 0, 2, 1, 'v') }

func TestDeployingAgainFindsTheSameContract(t *testing.T) {
	t.Parallel()
	m := registrytest.Start(t)
	balance := m.Net.XLM(t, m.Admin.Address())

	again := expect.Must(registry.Deploy(t.Context(), m.Chain, m.Admin))
	if spent := balance - m.Net.XLM(t, m.Admin.Address()); again.ID() != m.Contract.ID() || spent != 0 {
		t.Errorf("the repeat gave %s for %d stroops; want %s for free", again.ID(), spent, m.Contract.ID())
	}

	other := expect.Must(registry.Deploy(t.Context(), m.Chain, m.Owner))
	if admin := expect.Must(other.Admin(t.Context())); admin != m.Owner.Address() {
		t.Errorf("another key's registry has the admin %s", admin)
	}
}

func TestDeployOvertakenByItsOwnEarlierAttempt(t *testing.T) {
	t.Parallel()
	net := localnettest.Start(t)
	admin := net.AccountWithoutTrustline(t)
	cfg := stellarrpc.Config{URL: net.RPCURL, Network: stellarrpc.Testnet}
	earlier := stellarrpc.NewClient(cfg)
	var first *registry.Contract
	cfg.Fees = beforeSend(func() { first = expect.Must(registry.Deploy(t.Context(), earlier, admin)) })

	if second := expect.Must(registry.Deploy(t.Context(), stellarrpc.NewClient(cfg), admin)); second.ID() != first.ID() {
		t.Errorf("deployed %s and %s", first.ID(), second.ID())
	}
}

func TestAnAddressThatIsNoRegistry(t *testing.T) {
	t.Parallel()
	m := registrytest.Start(t)
	for _, id := range []string{"", "registry", m.Admin.Address(), m.Contract.ID()[1:]} {
		wantError(t, errOf(registry.At(m.Chain, id)), registry.ErrInvalidAddress)
	}
	for _, id := range []string{strkey.MustEncode(strkey.VersionByteContract, make([]byte, 32)), stellarrpc.Testnet.USDC} {
		wantError(t, errOf(expect.Must(registry.At(m.Chain, id)).List(t.Context())), registry.ErrNoRegistry)
	}
}

func TestTheAdminNamesRecorders(t *testing.T) {
	t.Parallel()
	m, ctx := registrytest.Start(t), t.Context()
	for _, allowed := range []bool{true, false} {
		expect.Must(m.Contract.SetRecorder(ctx, m.Admin, m.Owner.Address(), allowed))
		if got := expect.Must(m.Contract.IsRecorder(ctx, m.Owner.Address())); got != allowed {
			t.Errorf("IsRecorder = %t; want %t", got, allowed)
		}
	}
}

func TestAnUpgradeChangesTheCodeAndKeepsTheRows(t *testing.T) {
	t.Parallel()
	m, ctx := registrytest.Start(t), t.Context()
	m.Register(t, "exact", "math", 1000)
	before := expect.Must(m.Contract.Agent(ctx, "exact"))

	expect.Must(m.Contract.Upgrade(ctx, m.Admin, nextVersion()))

	entries, _, err := m.Chain.Entries(ctx, m.Contract.InstanceKey())
	if err != nil {
		t.Fatal(err)
	}
	if code := *entries[0].Data.ContractData.Val.Instance.Executable.WasmHash; code != xdr.Hash(sha256.Sum256(nextVersion())) {
		t.Errorf("the contract runs %x", code)
	}
	if after := expect.Must(m.Contract.Best(ctx, "math")); after != before {
		t.Errorf("the row is %+v; want %+v", after, before)
	}
}

func TestBringingUpToDateDoesOnlyWhatIsMissing(t *testing.T) {
	t.Parallel()
	m, ctx := registrytest.Start(t), t.Context()
	wantError(t, errOf(m.Contract.PaymentContracts(ctx)), registry.ErrNoPaymentContracts)
	wantError(t, errOf(m.Contract.BringUpToDate(ctx, m.Owner)), registry.ErrNotAdmin)
	before := m.Net.XLM(t, m.Admin.Address())
	payments := m.Payments(t)
	balance := m.Net.XLM(t, m.Admin.Address())
	t.Logf("the registry cost %d stroops, and the payment contracts %d", 10_000e7-before, before-balance)
	if again := m.Payments(t); again != payments || payments.Escrow == payments.Channel || m.Net.XLM(t, m.Admin.Address()) != balance {
		t.Errorf("a repeat gave %+v after %+v, or was not free", again, payments)
	}

	expect.Must(m.Contract.Upgrade(ctx, m.Admin, nextVersion()))
	if after := m.Payments(t); after != payments {
		t.Errorf("an upgrade of the registry changed %+v to %+v", payments, after)
	}
}
