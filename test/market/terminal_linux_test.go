package market

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"

	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func TestATerminalTakesASuggestionByItsNumber(t *testing.T) {
	t.Parallel()
	user := souktest.Prepared(t)
	answer := func(keys string) (shown string, status int) {
		command := user.Command("ask", "--id", "once", "summarize in French: "+minutes)
		terminal := expect.Must(pty.Start(command))
		defer terminal.Close()
		screen := bufio.NewReader(terminal)
		for !strings.HasSuffix(shown, "press Enter to leave it:") {
			shown += expect.Must(screen.ReadString(':'))
		}
		fmt.Fprint(terminal, keys)
		rest, _ := io.ReadAll(screen) // A terminal ends with an error, once the command has exited.
		_ = command.Wait()
		return shown + string(rest), command.ProcessState.ExitCode()
	}
	shown, status := answer("\n")
	expect.Contains(t, shown, `French"`, "1. summarize")
	expect.Equal(t, "the exit status with none taken", status, 3)
	for _, keys := range []string{"9\n1\n", "1\n"} {
		shown, status = answer(keys)
		expect.Contains(t, shown, "hired sum_lead")
		expect.Equal(t, "exit status", status, 0)
	}
	expect.Equal(t, "spent, though it was taken twice under one --id", spentOnChain(user), usdc("0.0015"))
}

func TestATerminalIsAskedBeforeASendOnPubnet(t *testing.T) {
	t.Parallel()
	user, proxy, send := pubnetWallet(t)
	for _, c := range []struct {
		keys string
		sent int
	}{{"\n", 0}, {"\x03", 0}, {"y\n", 1}} {
		command := user.Command(send...)
		terminal := expect.Must(pty.Start(command))
		screen := bufio.NewReader(terminal)
		expect.Contains(t, expect.Must(screen.ReadString(']')), "2 XLM to "+send[2], "[y/N]")
		fmt.Fprint(terminal, c.keys)
		_, _ = io.ReadAll(screen)
		_ = command.Wait()
		terminal.Close()
		expect.Equal(t, fmt.Sprintf("transactions after %q", c.keys), proxy.Count("sendTransaction"), c.sent)
	}
}
