package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"souk/internal/cli/player"
	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/ops/datadir"
)

// optionsShown of each kind are enough to act on. --json has them all.
const optionsShown = 3

func (a *app) worldInspectCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "inspect [NAME]",
		Short: "Show a character: yours, anyone's, or with no name the one that receives the market's purchases",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			sight, err := a.findCharacter(cmd.Context(), args)
			if err != nil {
				return err
			}
			return a.print(sight, func(w io.Writer) { showCharacter(w, sight) })
		},
	}
}

// findCharacter goes by the data folder's key if it has one, and else by the name, id or address.
func (a *app) findCharacter(ctx context.Context, args []string) (cityhost.Sight, error) {
	if len(args) == 0 {
		return player.LookAtBuyer(ctx, a.cityLink)
	}
	name := args[0]
	if city.Slug(name) == "" {
		return cityhost.Sight{}, usageError("NAME must have a letter or a digit")
	}
	if _, notAName := characterKey(name); notAName == nil {
		me, err := a.playerNamed(name, datadir.Dir.Key)
		if err == nil {
			if sight, err := me.Look(ctx); !player.IsUnknown(err) {
				return sight, err
			}
		} else if !errors.Is(err, datadir.ErrNoKey) {
			return cityhost.Sight{}, err
		}
	}
	return player.Look(ctx, a.cityLink, name)
}

func showCharacter(w io.Writer, sight cityhost.Sight) {
	self := sight.Self
	facts := newTable(w)
	facts.row("name", fmt.Sprintf("%s (%s)", self.Name, self.ID))
	facts.row("address", self.Address)
	facts.row("status", fmt.Sprintf("%s, at second %d of the city", describeStatus(self), sight.Snapshot.Time))
	facts.row("coins", fmt.Sprintf("%d in cash, %d owed, net worth %d", self.Cash, self.Debt, self.NetWorth))
	facts.row("energy", self.Energy)
	facts.row("goods", describeGoods(self.Inventory))
	if len(self.HeldGoods) > 0 {
		facts.row("not paid for yet", describeGoods(self.HeldGoods))
	}
	if len(self.PlotIDs) > 0 {
		facts.row("land", strings.Join(self.PlotIDs, ", "))
	}
	if self.Vehicle != nil {
		facts.row("car", self.Vehicle.Name)
	}
	if self.LastTask != nil {
		facts.row("last journey", self.LastTask.Message)
	}
	if self.Registered {
		for _, option := range describeOptions(sight.DecisionContext) {
			facts.row("can", option)
		}
	}
	facts.end()
	if len(self.BusinessIDs) == 0 {
		return
	}
	fmt.Fprintln(w)
	firms := newTable(w, "BUSINESS", "NAME", "STATUS", "SELLS", "PRICE", "STOCK", "WORKERS", "INPUTS")
	for _, b := range sight.Snapshot.Businesses {
		if b.OwnerID == self.ID {
			inputs := city.Goods{}
			for product, lot := range b.InputInventory {
				inputs[product] = lot.Quantity
			}
			firms.row(b.ID, b.Name, b.Status, b.Product, b.Price, b.Stock, len(b.Employees), describeGoods(inputs))
		}
	}
	firms.end()
}

func describeStatus(self city.Self) string {
	switch {
	case self.Parked:
		return "parked"
	case self.Task != nil:
		return fmt.Sprintf("%d seconds from the end of %s", self.Task.RemainingSeconds, self.Task.Type)
	case self.RestingSeconds > 0:
		return "resting"
	}
	return "active"
}

func describeGoods(goods city.Goods) string {
	var parts []string
	for _, product := range slices.Sorted(maps.Keys(goods)) {
		parts = append(parts, fmt.Sprintf("%d %s", goods[product], product))
	}
	if len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, ", ")
}

func describeOptions(can city.DecisionContext) []string {
	var leases, sites, rubbish, jobs, supplies []string
	for _, plot := range can.LandOptions {
		if plot.AvailableForLease {
			leases = append(leases, fmt.Sprintf("%s (%d a day)", plot.PlotID, plot.DailyRent))
		}
		if plot.AvailableForBusiness {
			sites = append(sites, plot.PlotID)
		}
	}
	for _, piece := range can.RubbishOptions {
		rubbish = append(rubbish, fmt.Sprintf("%s (pays %d)", piece.ID, piece.Reward))
	}
	for _, job := range can.MarketOpportunities {
		jobs = append(jobs, fmt.Sprintf("%s (pays %d)", job.ID, job.Payment))
	}
	for _, offer := range can.SupplierOpportunities {
		supplies = append(supplies, fmt.Sprintf("%s from %s (at %d)", offer.Product, offer.ProviderBusinessID, offer.UnitPrice))
	}
	var lines []string
	add := func(action string, targets []string) {
		if len(targets) > 0 {
			lines = append(lines, action+": "+strings.Join(targets[:min(len(targets), optionsShown)], ", "))
		}
	}
	add(city.ApplyForBusiness, sites)
	add(city.LeaseLand, leases)
	add(city.PlaceSupplierOrder, supplies)
	add(city.AcceptMarketOpportunity, jobs)
	add(city.PickUpRubbish, rubbish)
	return lines
}
