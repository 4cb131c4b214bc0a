package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"souk/backend"
	"souk/internal/ops/datadir"
)

func (a *app) migrateCommand() *cobra.Command {
	return &cobra.Command{
		Use: "migrate", Short: "Move the data folder's books to the empty PostgreSQL database at --database-url", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.settings.DatabaseURL == "" {
				return usageError("name the PostgreSQL database to move to, with --database-url or SOUK_DATABASE_URL")
			}
			dir, err := a.dataDir()
			if err != nil {
				return err
			}
			summary, err := backend.Migrate(cmd.Context(), backend.Options{Dir: dir, Settings: a.settings, Log: a.log})
			if errors.Is(err, datadir.ErrLocked) {
				return fmt.Errorf("%w; stop it first, so that the books stand still", err)
			} else if err != nil {
				return fmt.Errorf("migrate: %w", err)
			}
			return a.print(summary, func(w io.Writer) {
				if summary.AlreadyCopied {
					fmt.Fprintln(w, "The books are already in this database.")
				} else {
					fmt.Fprintf(w, "Moved %d rows of %d tables to PostgreSQL.\n", summary.Rows, summary.Tables)
				}
				fmt.Fprintf(w, "From now on this folder needs the same --database-url, or SOUK_DATABASE_URL. With it, check the books: %s\n"+
					"Then you can delete %s.\n", dir.Command("audit"), summary.OldBooks)
			})
		},
	}
}
