//go:build unix

package operators

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"souk/internal/testkit/expect"
	"souk/internal/testkit/freeport"
	"souk/internal/testkit/souktest"
)

const repository = "../.."

var (
	// A word after sh marks a block: "stopped" needs the servers stopped, and any other needs more than this machine.
	shellBlock = regexp.MustCompile("(?s)```sh ?([\\w-]*)\n(.*?)```")
	// A command goes on over a backslash, or over an indented line.
	shellCommand = regexp.MustCompile(`(?m)^[^#\s].*(\n .*)*`)
	comment      = regexp.MustCompile(`  +# .*$`)
	assignment   = regexp.MustCompile(`^(?:export )?(\w+)=`)
	guidePort    = regexp.MustCompile(`\b(8402|9000|940[2-4])\b`)
)

// guide is a page, and what its commands must print.
type guide struct {
	page   string
	prints []string
}

func TestTheGuidesCommandsWorkOnOneNode(t *testing.T) {
	t.Parallel()
	newShell(t, souktest.Prepared(t)).follow(
		guide{"docs/asking.md", []string{"= 434", "450 euros", `3 (Average rating, for "kettle"`, "17 * 23 = 391", "how much is the rent?"}},
		guide{"docs/building.md", []string{"12 * 12 = 144", `"answer": "17 * 23 = 391"`, `"inputSchema"`, `"toolName":"hire"`}},
		guide{"docs/create-an-agent.md", []string{
			`{"city":"Oslo"} was paid for`, "Lisbon has about", "acme_daylight has earned 0.002 USDC from 1 job", "It did 1 of the last 1 job",
			"Sent 0.002 USDC", "at 0.0015 USDC", "Tokyo has about", "0.004 USDC goes back to the buyer",
			`{"words":3}`, "words: 6", "acme_words is retired",
		}},
		guide{"docs/running.md", []string{"souk_hires_total", "Restored", "No difference"}},
	)
}

func TestTheCommandsForJudgesWorkInTheDemo(t *testing.T) {
	t.Parallel()
	newShell(t, souktest.New(t, souktest.WithCity)).follow(
		guide{"README.md", []string{"= 434", "Terrible.,negative", "acme_daylight"}},
		guide{"docs/judging.md", []string{"mth_exact"}},
	)
}

// shell runs commands as a reader would, with the test binary as souk, and with free ports for those of the guides.
type shell struct {
	t       *testing.T
	dir     string
	env     []string
	ports   map[string]string
	servers map[string]func()
}

func newShell(t *testing.T, user *souktest.User) *shell {
	for program, need := range map[string]string{"python3": "python", "bash": "shell", "curl": "shell", "jq": "shell"} {
		if _, err := exec.LookPath(program); err != nil {
			expect.Missing(t, need, "put "+program+" on PATH")
		}
	}
	souk := user.Command()
	s := &shell{t: t, dir: t.TempDir(), ports: map[string]string{}, servers: map[string]func(){}}
	expect.NoError(t, os.Symlink(souk.Path, filepath.Join(s.dir, "souk")))
	expect.NoError(t, os.Symlink(expect.Must(filepath.Abs(repository+"/examples")), filepath.Join(s.dir, "examples")))
	s.env = slices.Concat(souk.Env, []string{"PATH=" + s.dir + ":" + os.Getenv("PATH"), "SOUK_LISTEN=127.0.0.1:" + s.port("8402")})
	t.Cleanup(s.stop)
	return s
}

func (s *shell) port(inGuide string) string {
	if s.ports[inGuide] == "" {
		_, s.ports[inGuide], _ = strings.Cut(expect.Must(freeport.Address()), ":")
	}
	return s.ports[inGuide]
}

func (s *shell) follow(guides ...guide) {
	for _, guide := range guides {
		text := string(expect.Must(os.ReadFile(filepath.Join(repository, guide.page))))
		text = strings.NewReplacer("~/", s.dir+"/", "go run . ", "souk ").Replace(guidePort.ReplaceAllStringFunc(text, s.port))
		var printed string
		for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
			if mark := block[1]; mark == "stopped" {
				s.stop()
			} else if mark != "" {
				continue
			}
			for _, command := range shellCommand.FindAllString(block[2], -1) {
				printed += s.run(comment.ReplaceAllString(command, ""))
			}
		}
		for _, want := range guide.prints {
			if !strings.Contains(printed, want) {
				s.t.Errorf("%s prints no %q in:\n%s", guide.page, want, printed)
			}
		}
	}
}

func (s *shell) command(line string) *exec.Cmd {
	cmd := exec.Command("bash", "-o", "pipefail", "-ec", line)
	cmd.Dir, cmd.Env = s.dir, s.env
	if strings.HasPrefix(line, "go ") {
		cmd.Dir = repository
	}
	return cmd
}

func (s *shell) run(line string) string {
	if line == "go test ./..." {
		return "" // It is running.
	}
	if server, ok := strings.CutSuffix(line, " &"); ok {
		s.start(server)
		return ""
	}
	variable := assignment.FindStringSubmatch(line)
	if variable != nil {
		line += `; printf %s "$` + variable[1] + `"`
	}
	cmd := s.command(line)
	var errors strings.Builder
	cmd.Stderr = &errors
	output, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s%s", line, err, output, &errors)
	}
	if variable != nil {
		s.env = append(s.env, variable[1]+"="+string(output))
	}
	return string(output)
}

// start waits until a server has printed its address. One that an earlier page started is used again.
func (s *shell) start(line string) {
	name := strings.Join(strings.Fields(line)[:2], " ")
	if s.servers[name] != nil {
		return
	}
	log := expect.Must(os.Create(filepath.Join(s.t.TempDir(), "log")))
	defer log.Close()
	cmd := s.command(line)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	expect.NoError(s.t, cmd.Start())
	ended := make(chan struct{})
	go func() { _ = cmd.Wait(); close(ended) }()
	s.servers[name] = func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL); <-ended }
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

func (s *shell) stop() {
	for _, kill := range s.servers {
		kill()
	}
	clear(s.servers)
}
