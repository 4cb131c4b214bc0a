//go:build unix

package sqlclaims_test

import (
	"fmt"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"

	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/x402"
	"souk/x402/sqlclaims"
)

func TestPostgres(t *testing.T) {
	t.Parallel()
	server := storetest.StartServer(t)
	ctx, open := t.Context(), on(t, sqlclaims.Postgres, "pgx", server.URL)
	keepsClaims(t, open)
	givesAPaidReplyAfterARestart(t, open)

	one, other := expect.Must(open(sqlclaims.Config{})), expect.Must(open(sqlclaims.Config{}))
	unlock := expect.Must(one.Lock(ctx, "shared"))
	expect.NoError(t, one.Create(ctx, x402.Claim{Key: "shared"}))
	_, err := other.TryLock(ctx, "shared")
	wantError(t, err, x402.ErrClaimLocked)
	unlock()
	expect.Must(other.TryLock(ctx, "shared"))
	expect.NoError(t, other.Close()) // Its holder dies.
	unlock = expect.Must(one.Lock(ctx, "shared"))

	server.Crash()
	server.Start()
	_, _, _ = one.Unclosed(ctx, "") // It finds its connection gone.
	_, _, err = one.Unclosed(ctx, "")
	expect.NoError(t, err)
	expect.Contains(t, fmt.Sprint(one.Update(ctx, x402.Claim{Key: "shared", Closed: true})), "lock ended")
	unlock()
	defer expect.Must(one.Lock(ctx, "shared"))()
	expect.Equal(t, "written without the lock", expect.Must(one.Load(ctx, "shared")).Closed, false)
}
