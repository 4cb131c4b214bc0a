// Package bridge tests the city on the market, through souk's commands and routes. The crashes at each point of a sale
// and the listings' life cycle are in backend/internal/hosting, where a test can move the city's clock.
package bridge
