// Package mcp tests the market over MCP, end to end.
package mcp
