// Package market tests souk end to end, through its commands and its HTTP API.
package market
