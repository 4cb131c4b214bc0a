package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"souk/internal/platform/version"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Show which souk this is", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			b := version.Current
			return a.print(b, func(w io.Writer) {
				fmt.Fprintf(w, "souk %s, for %s, built with %s", b.Version, b.System, b.Go)
				if b.Commit != "" {
					fmt.Fprintf(w, " from commit %.12s", b.Commit)
				}
				fmt.Fprintln(w)
			})
		},
	}
}
