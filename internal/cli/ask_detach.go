package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"souk/internal/cli/client"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
)

// detach submits a query and leaves it to a server. It never starts a node, which would end with this command.
func (a *app) detach(cmd *cobra.Command, flags queryFlags, args []string) error {
	if cmd.Flags().Changed("out") || cmd.Flags().Changed("csv") {
		return usageError("with --detach, give --out or --csv to souk sessions show, once the query has ended")
	}
	query, err := a.readQuery(cmd, flags, args)
	if err != nil {
		return err
	}
	node, err := a.runningServer()
	if err != nil {
		return err
	}
	run := a.newAskRun(flags.key, query)
	if err := useServer(cmd.Context(), node, run.submit); err != nil {
		if a.server == "" && errors.Is(err, client.ErrGone) && node.Answers() == 0 { // A server that was killed left its address.
			return errNeedsServer
		}
		return run.explain(err)
	}
	id := run.follower.SessionID()
	a.notify("The query is accepted. For its result: %s", a.commandLine("sessions show "+id))
	return a.print(wire.Accepted{SessionID: id}, func(w io.Writer) { fmt.Fprintln(w, id) })
}

var errNeedsServer = usageError("--detach needs a running souk serve, on this data folder or at --server; nothing was asked")

func (a *app) runningServer() (*client.Client, error) {
	if a.server != "" {
		return a.serverClient(), nil
	}
	owner, err := a.servingOwner()
	if err != nil {
		return nil, err
	} else if owner.URL == "" {
		return nil, errNeedsServer
	}
	node := ownerClient(owner)
	node.Key = cmp.Or(a.apiKey, node.Key)
	return node, a.checkOwnerLimits(config.Spend, owner.Limits)
}
