package settings

import (
	"fmt"
	"slices"
	"strings"

	"tiercast/internal/catalog"
	"tiercast/internal/tabular"
)

// readPrices applies the user's catalogue to the built-in one.
func (s *Settings) readPrices() error {
	if currency := strings.ToUpper(s.Currency); currency != "" && currency != s.Prices.Currency {
		if s.Catalog == "" {
			return fmt.Errorf("currency: the built-in prices are in %s: give those in %s under catalog", s.Prices.Currency, currency)
		}
		// Prices in two currencies cannot be compared, so only the sizes that the user prices remain.
		s.Prices.Currency = currency
		for i := range s.Prices.Tiers {
			s.Prices.Tiers[i].Price = 0
		}
	}
	if s.Catalog == "" {
		return nil
	}
	table, err := tabular.Read("catalog", strings.NewReader(s.Catalog), tabular.Format{Decimal: tabular.Point})
	if err != nil {
		return fmt.Errorf("%w (catalog holds the CSV itself, as a block after |)", err)
	}
	s.Prices, err = s.Prices.With(table)
	s.Prices.Tiers = slices.DeleteFunc(s.Prices.Tiers, func(t catalog.Tier) bool { return t.Price == 0 })
	return err
}

// checkRules checks rules by themselves, and their SKUs against the price list.
func (s *Settings) checkRules(r *Rules) error {
	type named struct{ key, sku string }
	skus := []named{{"min_size", r.MinSize.SKU}, {"reserved", r.Reserved.SKU}}
	for _, sku := range r.AllowedSKUs {
		skus = append(skus, named{"allowed_skus", sku})
	}
	for _, floor := range r.Floors {
		skus = append(skus, named{"floors", floor.Size.SKU})
	}
	for _, n := range skus {
		if n.sku != "" && !slices.ContainsFunc(s.Prices.Tiers, func(t catalog.Tier) bool { return strings.EqualFold(t.SKU, n.sku) }) {
			return fmt.Errorf("%s: the catalogue has no size %s: check the spelling, or add it under catalog", n.key, n.sku)
		}
	}
	return r.check()
}
