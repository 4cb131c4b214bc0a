package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"souk/internal/ops/backup"
	"souk/internal/ops/datadir"
	"souk/manager"
)

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use: "backup FILE", Short: "Pack the data folder, secret keys included, into a new file", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir, meta, err := a.dataDirWithMetadata()
			if err != nil {
				return err
			}
			summary, err := backup.Write(dir, args[0])
			if errors.Is(err, datadir.ErrLocked) {
				return fmt.Errorf("%w; stop it first, so that the books and the chain are of one moment", err)
			} else if err != nil {
				return fmt.Errorf("back up: %w", err)
			}
			if meta.Shared {
				a.notify("This folder's books are in PostgreSQL, and are not in the backup. Save them with pg_dump.")
			}
			return a.print(summary, func(w io.Writer) {
				fmt.Fprintf(w, "%s holds %d files of %s. It has the secret keys, so keep it private.\n", args[0], summary.Files, dir.Path)
			})
		},
	}
}

func (a *app) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use: "restore FILE", Short: "Unpack a backup into an empty data folder", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			dir, err := a.dataDir()
			if err != nil {
				return err
			}
			summary, err := backup.Restore(cmd.Context(), dir, file, manager.CancelRestored)
			if err != nil {
				return fmt.Errorf("restore %s: %w", args[0], err)
			}
			meta, err := dir.Metadata()
			if err == nil && !meta.Shared {
				a.notify("API keys, trust and bans are as they were at the backup: a key revoked since then can spend again, and one made "+
					"since is gone. Before you serve, review them with: %s", dir.Command("keys"))
			}
			if err == nil && meta.RPCURL != "" && !meta.Shared {
				a.notify("This folder's chain is elsewhere and has gone on. Its books lack whatever was paid since the backup, and souk audit "+
					"will list that. Open queries are cancelled (%d), so that none pays twice. Never run the old folder again.", summary.Cancelled)
			}
			return a.print(summary, func(w io.Writer) {
				fmt.Fprintf(w, "Restored %d files into %s. Check it with: %s\n", summary.Files, dir.Path, dir.Command("audit"))
			})
		},
	}
}
