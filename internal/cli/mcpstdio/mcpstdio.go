// Package mcpstdio carries MCP on standard input and output. Unlike the SDK's own transport, it outlives a line that it
// cannot read, and answers the requests that came before the end of its input.
package mcpstdio

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxLineBytes = 16 << 20
	// lastAnswers is how long requests may take once the input has ended.
	lastAnswers = 30 * time.Second
)

// Serve runs a server until ctx or the input ends. It calls inputEnded before it waits for the last answers.
func Serve(ctx context.Context, server *mcp.Server, in io.Reader, out io.Writer, inputEnded func()) error {
	c := &connection{
		out: out, incoming: make(chan jsonrpc.Message), unanswered: map[jsonrpc.ID]bool{}, answered: make(chan struct{}, 1),
	}
	c.open, c.close = context.WithCancelCause(context.Background())
	go func() {
		err := c.readLines(bufio.NewReader(in))
		inputEnded()
		c.awaitAnswers()
		c.close(err)
	}()
	if err := server.Run(ctx, c); err != nil && !errors.Is(err, io.EOF) && ctx.Err() == nil {
		return fmt.Errorf("the MCP client cannot be read or answered: %w", err)
	}
	return nil
}

// connection is an mcp.Transport, and its one mcp.Connection.
type connection struct {
	open     context.Context
	close    context.CancelCauseFunc
	incoming chan jsonrpc.Message

	writing sync.Mutex
	out     io.Writer

	mu         sync.Mutex
	unanswered map[jsonrpc.ID]bool
	answered   chan struct{}
}

func (c *connection) Connect(context.Context) (mcp.Connection, error) { return c, nil }
func (c *connection) SessionID() string                               { return "" }

func (c *connection) Close() error {
	c.close(io.EOF)
	return nil
}

func (c *connection) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.incoming:
		return message, nil
	case <-c.open.Done():
		return nil, context.Cause(c.open)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *connection) Write(_ context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		defer c.markAnswered(response.ID)
	}
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return c.writeLine(line)
}

func (c *connection) writeLine(line []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := c.out.Write(append(line, '\n'))
	return err
}

func (c *connection) readLines(in *bufio.Reader) error {
	for c.open.Err() == nil {
		line, err := readLine(in)
		if err := errors.Join(c.take(line), err); err != nil {
			return err
		}
	}
	return io.EOF
}

// readLine keeps only a little more of a long line than is allowed.
func readLine(in *bufio.Reader) (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		piece, err = in.ReadSlice('\n')
		if len(line) <= maxLineBytes {
			line = append(line, piece...)
		}
	}
	return line, err
}

func (c *connection) take(line []byte) error {
	if len(line) > maxLineBytes {
		return c.refuse(jsonrpc.CodeInvalidRequest, fmt.Sprintf("the line has over %d MiB", maxLineBytes>>20))
	}
	if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) == 0 {
		return nil
	}
	if !json.Valid(line) {
		return c.refuse(jsonrpc.CodeParseError, "the line is not JSON; send one JSON-RPC message a line")
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		return c.refuse(jsonrpc.CodeInvalidRequest, "the line is not one JSON-RPC 2.0 message")
	}
	// A subscription is answered only when it is over.
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		c.mu.Lock()
		c.unanswered[request.ID] = true
		c.mu.Unlock()
	}
	select {
	case c.incoming <- message:
	case <-c.open.Done():
	}
	return nil
}

// refuse writes its own JSON, since the SDK would leave out the null id that JSON-RPC asks for.
func (c *connection) refuse(code int, message string) error {
	return c.writeLine(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`, code, message))
}

func (c *connection) markAnswered(id jsonrpc.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.unanswered, id)
	select {
	case c.answered <- struct{}{}:
	default:
	}
}

func (c *connection) owesAnswers() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.unanswered) > 0
}

func (c *connection) awaitAnswers() {
	waiting, stop := context.WithTimeout(c.open, lastAnswers)
	defer stop()
	for c.owesAnswers() && waiting.Err() == nil {
		select {
		case <-c.answered:
		case <-waiting.Done():
		}
	}
}
