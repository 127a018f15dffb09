package settings

import (
	"fmt"
	"slices"
	"strings"

	"tiercast/internal/catalog"
)

func (s *Settings) readPrices() error {
	return nil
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
