// Package release holds each later release to what earlier ones stored.
package release
