package city

import "fmt"

const residents = "residents"

// mint and burn are the only ways in which coins enter and leave the city, and create and destroy the only ways for goods.
func (s *State) mint(to *Agent, faucet string, amount Coins) {
	to.Cash += amount
	s.Coins.Faucets[faucet] += amount
}

func (s *State) burn(from *Agent, sink string, amount Coins) {
	from.Cash -= amount
	s.Coins.Sinks[sink] += amount
}

func (s *State) create(faucet, product string, quantity int64) {
	s.Products[product].Units += quantity
	s.Goods.Faucets[faucet] += quantity
}

func (s *State) destroy(sink, product string, quantity int64) {
	s.Products[product].Units -= quantity
	s.Goods.Sinks[sink] += quantity
}

func transfer(from, to *Agent, amount Coins) {
	from.Cash -= amount
	to.Cash += amount
}

func (g Goods) add(product string, quantity int64) {
	g[product] += quantity
	if g[product] == 0 {
		delete(g, product)
	}
}

func percent(amount Coins, rate int64) Coins {
	return amount * rate / 100
}

// sell pays for units of what a business sells, and books the sale. With no buyer, residents pay. It moves no goods.
func (s *State) sell(f *Firm, buyer *Agent, quantity int64, total Coins) {
	sale := Sale{At: s.Now, BusinessID: f.ID, Customer: residents, Product: f.Product, Quantity: quantity, Total: total}
	owner := s.agent(f.OwnerID)
	switch tax := percent(total, salesTaxPercent); {
	case buyer == nil:
		s.mint(owner, residents, total)
		s.earn(owner, total-tax)
	case owner == nil:
		s.burn(buyer, "public_sales", total)
	default:
		s.pay(buyer, owner, total, s.saleCost(f, quantity), tax)
	}
	if buyer != nil {
		sale.Customer = buyer.ID
	}
	if owner != nil {
		f.bookTax(s.taxSale(owner, total))
	}
	f.bookSale(sale)
	if f.Kind != KindService {
		s.noteTrade(sale)
	}
}

func (s *State) taxSale(seller *Agent, total Coins) Coins {
	tax := percent(total, salesTaxPercent)
	s.burn(seller, "sales_tax", tax)
	return tax
}

func (s *State) noteTrade(sale Sale) {
	product := s.Products[sale.Product]
	product.RecentTrades = remember(product.RecentTrades, sale, keptTrades)
}

func (f *Firm) bookSale(sale Sale) {
	if sale.TxHash == "" {
		f.bookRevenue(sale.Total)
	} else {
		f.UnitsSoldForUSDC += sale.Quantity
	}
	f.UnitsSold += sale.Quantity
	f.Today.Units += sale.Quantity
	f.History.CustomerHistory = remember(f.History.CustomerHistory, sale, keptPerBusiness)
}

func (f *Firm) bookRevenue(amount Coins) {
	f.Revenue += amount
	f.Today.Revenue += amount
}

func (f *Firm) bookCost(amount Coins) {
	f.Costs += amount
	f.Today.Costs += amount
}

func (f *Firm) bookTax(amount Coins) {
	f.Tax += amount
	f.bookCost(amount)
}

func (f *Firm) closeBooks() {
	h, day := &f.History, f.Today
	h.DailyProfitHistory = remember(h.DailyProfitHistory, day.Revenue-day.Costs, keptDays)
	h.DailyRevenue = remember(h.DailyRevenue, day.Revenue, keptDays)
	h.DailyCosts = remember(h.DailyCosts, day.Costs, keptDays)
	h.Wages = remember(h.Wages, day.Wages, keptDays)
	h.UnitsSold = remember(h.UnitsSold, day.Units, keptDays)
	f.Today = DayBook{}
}

// announce adds a sentence to the city's news, and returns it.
func (s *State) announce(kind, product, format string, args ...any) string {
	news := News{LogPosition: s.LogPosition, At: s.Now, Kind: kind, Product: product, Text: fmt.Sprintf(format, args...)}
	s.News = remember(s.News, news, keptNews)
	return news.Text
}

// chronicle is announce, for news that is also part of a business's history.
func (s *State) chronicle(f *Firm, kind, format string, args ...any) string {
	text := s.announce(kind, f.Product, format, args...)
	f.History.EventHistory = remember(f.History.EventHistory, s.News[len(s.News)-1], keptPerBusiness)
	return text
}
