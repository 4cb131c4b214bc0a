package interop

import (
	"encoding/json"
	"slices"
	"testing"

	"souk/internal/chain/registry/registrytest"
	"souk/internal/chain/stellarrpc"
)

func TestPythonSDK(t *testing.T) {
	const python = ".venv/bin/python"
	installed(t, "python", python)
	t.Parallel()
	m := registrytest.Start(t)
	m.Register(t, "from_go", "math", 800)

	command, refused := peer(t, python, "sdk.py", m.Net.RPCURL, m.Contract.ID(), stellarrpc.Testnet.USDCIssuer)
	output, err := command.Output()
	var saw struct {
		Owner, Best string
		Events      []string
	}
	if err != nil || json.Unmarshal(output, &saw) != nil {
		t.Fatalf("sdk.py printed %q (%v)", output, err)
	}
	if refused.Load() > 0 {
		t.Error("Python wanted more than our RPC and faucet")
	}
	if saw.Best != "from_python" || !slices.Equal(saw.Events, []string{"registered 1000", "repriced 700"}) {
		t.Errorf("Python saw %+v", saw)
	}
	if agent, err := m.Contract.Agent(t.Context(), "from_python"); err != nil || agent.Owner != saw.Owner || agent.PriceMicro != 700 {
		t.Errorf("the registry has %+v (%v)", agent, err)
	}
	if usdc := m.Net.USDC(t, saw.Owner); usdc != 100e7 {
		t.Errorf("Python's account holds %d units of USDC", usdc)
	}
}
