package x402

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// accepts says whether the route takes the scheme of its own price, which has this name.
func (r Route) accepts(name string) bool {
	return len(r.Schemes) == 0 || slices.Contains(r.Schemes, name)
}

// price gives the request's terms as the route states them.
func (s *sale) price() (price Offer, err error) {
	if price = s.route.Offer; s.route.Price != nil {
		if price, err = s.route.Price(s.r, s.body); err != nil {
			return Offer{}, err
		}
	}
	_, err = price.Units()
	return price, err
}

// offer gives the terms of a payment that is settled after the work.
func (s *sale) offer() (Offer, error) {
	price, err := s.price()
	return s.outliveWork(price), err
}

// outliveWork lengthens an offer's timeout, since a payment that could not outlive the work would always be refused.
func (s *sale) outliveWork(offer Offer) Offer {
	shortest := (s.route.Timeout + settleMargin + transitMargin) * paceMargin / 100
	offer.MaxTimeoutSeconds = max(offer.MaxTimeoutSeconds, int(math.Ceil(shortest.Seconds())))
	return offer
}

// offers gives every way to pay for the request.
func (s *sale) offers() (offers []Offer, err error) {
	price, err := s.price()
	if err != nil || len(s.route.Schemes) == 0 {
		return []Offer{s.outliveWork(price)}, err
	}
	var unfit error
	for _, name := range s.route.Schemes {
		offer := s.outliveWork(price)
		if name != price.Scheme {
			scheme := s.scheme(name)
			if scheme == nil {
				return nil, fmt.Errorf("x402: the route names the scheme %q, which PaywallConfig.Schemes lacks", name)
			}
			if offer, err = scheme.Offer(price, s.route.Timeout); err != nil {
				unfit = errors.Join(unfit, err)
				continue
			}
		}
		offers = append(offers, offer)
	}
	if len(offers) == 0 {
		return nil, unfit
	}
	return offers, nil
}
