//go:build unix

package operators

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

const repository = "../.."

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	guidePort  = regexp.MustCompile(`\b(8402|9000|9402|9403)\b`)
)

func TestTheGuidesCommandsWork(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("python3"); err != nil {
		expect.Missing(t, "python", "install Python 3 and put python3 on PATH")
	}
	page, err := os.ReadFile(filepath.Join(repository, "docs", "create-an-agent.md"))
	if err != nil {
		t.Fatal(err)
	}
	ports := map[string]string{}
	text := guidePort.ReplaceAllStringFunc(strings.ReplaceAll(string(page), "~/acme", t.TempDir()), func(port string) string {
		if ports[port] == "" {
			_, ports[port], _ = strings.Cut(freeAddress(t), ":")
		}
		return ports[port]
	})
	terminal := newShell(t)
	var printed string
	for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
		for command := range strings.Lines(strings.ReplaceAll(block[1], "\\\n", "")) {
			printed += terminal.run(strings.TrimSpace(command))
		}
	}
	for _, want := range []string{
		`{"city":"Oslo"} was paid for`, "Lisbon has about", "acme_daylight has earned 0.002 USDC from 1 job", "It did 1 of the last 1 job",
		"Sent 0.002 USDC", "at 0.0015 USDC", `{"words":3}`, "words: 6", "acme_words is retired",
	} {
		if !strings.Contains(printed, want) {
			t.Errorf("no %q in:\n%s", want, printed)
		}
	}
}

// shell runs commands as a reader would, with the test binary as souk.
type shell struct {
	t   *testing.T
	env []string
}

func newShell(t *testing.T) *shell {
	souk, bin := souktest.New(t).Command(), t.TempDir()
	if err := os.Symlink(souk.Path, filepath.Join(bin, "souk")); err != nil {
		t.Fatal(err)
	}
	return &shell{t, append(souk.Env, "PATH="+bin+":"+os.Getenv("PATH"))}
}

func (s *shell) command(line string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Env = repository, s.env
	return cmd
}

func (s *shell) run(line string) string {
	if server, ok := strings.CutSuffix(line, " &"); ok {
		s.start(server)
		return ""
	}
	assignment, exports := strings.CutPrefix(line, "export ")
	name, _, _ := strings.Cut(assignment, "=")
	if exports {
		line += `; printf %s "$` + name + `"`
	}
	output, err := s.command(line).CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", line, err, output)
	}
	if exports {
		s.env = append(s.env, name+"="+string(output))
	}
	return string(output)
}

// start waits until a server has printed its address.
func (s *shell) start(line string) {
	log, err := os.Create(filepath.Join(s.t.TempDir(), "log"))
	if err != nil {
		s.t.Fatal(err)
	}
	defer log.Close()
	cmd := s.command(line)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() { _ = cmd.Wait(); close(ended) }()
	s.t.Cleanup(func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL); <-ended })
	souktest.Eventually(s.t, line+" listens", func() bool {
		output, _ := os.ReadFile(log.Name())
		select {
		case <-ended:
			s.t.Fatalf("%s ended:\n%s", line, output)
		default:
		}
		return strings.Contains(string(output), " at http://")
	})
}
