package cli

import (
	"bufio"
	"context"
	"os"
	"strings"

	"golang.org/x/term"
)

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// readLine waits for a line from the keyboard. One that was not ended with Enter is no consent, and reads as "".
func readLine(ctx context.Context, keyboard *bufio.Reader) (string, error) {
	typed := make(chan string, 1)
	go func() { // A read cannot be interrupted, and ends with the process.
		line, err := keyboard.ReadString('\n')
		if err != nil {
			line = ""
		}
		typed <- strings.TrimSpace(line)
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case line := <-typed:
		return line, nil
	}
}
