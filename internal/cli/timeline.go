package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"souk/internal/cli/client"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/platform/plaintext"
)

func (a *app) timelineCommand() *cobra.Command {
	var search wire.TimelineSearch
	cmd := &cobra.Command{
		Use:   "timeline [CAPABILITY]",
		Short: "Show the market's listings, failed trials, failovers, refunds and new leaders, newest first",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if search.Limit < 1 || search.Limit > wire.MaxEvents {
				return usageError("--limit is from 1 to %d", wire.MaxEvents)
			}
			search.Capability = strings.Join(args, "")
			dashboard := a.server
			if dashboard == "" {
				owner, err := a.servingOwner()
				if err != nil {
					return err
				}
				dashboard = owner.URL
			}
			if dashboard == "" {
				a.notify("Only a running souk serve adds to the timeline, and shows its evidence.")
			}
			return a.useMarket(cmd.Context(), config.Inspect, func(ctx context.Context, node *client.Client) error {
				page, err := node.Timeline(ctx, search)
				if err != nil {
					return err
				}
				return a.print(page, func(w io.Writer) { writeTimeline(w, page, strings.TrimSuffix(dashboard, "/")) })
			})
		},
	}
	cmd.Flags().IntVar(&search.Limit, "limit", wire.ListedEvents, "how many to list")
	cmd.Flags().StringVar(&search.Before, "before", "", "go on from this `place`, which the page before gives")
	return cmd
}

// writeTimeline links each event to its best evidence, if there is a dashboard to show it.
func writeTimeline(w io.Writer, page wire.Timeline, dashboard string) {
	if len(page.Events) == 0 {
		fmt.Fprintln(w, "The timeline has no such event.")
		return
	}
	for _, event := range page.Events {
		fmt.Fprintf(w, "%s UTC  %s\n", event.At.Format(time.DateTime), plaintext.Line(event.Text, 400))
		if dashboard != "" && len(event.Evidence) > 0 {
			fmt.Fprintf(w, "    %s\n", plaintext.Line(dashboard+event.Evidence[0].Path, 400))
		}
	}
	if page.Next != "" {
		fmt.Fprintf(w, "\nFor older ones, repeat this with --before %s\n", page.Next)
	}
}
