package session

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"
	"unicode/utf8"
)

const maxWebhookBytes = 2000

// ErrBadWebhook is the cause of every refusal of a webhook's URL.
var ErrBadWebhook = errors.New("the webhook cannot be used")

// DeliveryStatus is how far a webhook's delivery has got.
type DeliveryStatus string

// The statuses of a delivery.
const (
	DeliveryPending DeliveryStatus = "pending"
	Delivered       DeliveryStatus = "delivered"
	DeliveryFailed  DeliveryStatus = "failed"
)

// Delivery tells of a session's webhook. It leaves out the URL, which may hold a token.
type Delivery struct {
	Status        DeliveryStatus `json:"status" enum:"pending,delivered,failed"`
	Attempts      int            `json:"attempts"`
	Error         string         `json:"error,omitempty" doc:"Why the last attempt failed"`
	LastAttemptAt time.Time      `json:"lastAttemptAt,omitzero"`
	NextAttemptAt time.Time      `json:"nextAttemptAt,omitzero"`
}

// Describe gives a sentence.
func (d Delivery) Describe() string {
	switch {
	case d.Status == Delivered:
		return fmt.Sprintf("The webhook was delivered at %s UTC, on attempt %d.", d.LastAttemptAt.Format(time.DateTime), d.Attempts)
	case d.Status == DeliveryFailed:
		return fmt.Sprintf("The webhook was given up after attempt %d: %s.", d.Attempts, d.Error)
	case d.Attempts == 0:
		return "The webhook has not been called yet."
	}
	return fmt.Sprintf("The webhook's attempt %d failed: %s. The next is at %s UTC.", d.Attempts, d.Error, d.NextAttemptAt.Format(time.DateTime))
}

// Notification is the body of a webhook.
type Notification struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      Session   `json:"data"`
}

func checkWebhook(address string) error {
	if address == "" {
		return nil
	}
	parsed, err := url.Parse(address)
	switch {
	case len(address) > maxWebhookBytes:
		return fmt.Errorf("%w: its URL has over %d bytes", ErrBadWebhook, maxWebhookBytes)
	case err != nil || !utf8.ValidString(address) || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "":
		return fmt.Errorf("%w: it is not a URL that starts with http:// or https://", ErrBadWebhook)
	}
	if port, err := strconv.ParseUint(parsed.Port(), 10, 16); parsed.Port() != "" && (err != nil || port == 0) {
		return fmt.Errorf("%w: its port is not from 1 to 65535", ErrBadWebhook)
	}
	return nil
}
