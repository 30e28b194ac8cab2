package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Program returns an executable as a contestant, under the name of its file. For
// each benchmark it is started with the name and the size as its last arguments.
// It prints the line "absent" and ends, or prepares and prints "ready". Then it
// answers each line of its input with one number:
//
//	run N      the seconds that N runs took
//	checksum   that of the last run, or 0 if the benchmark has none
func Program(path string, args ...string) Contestant {
	return Contestant{Name: filepath.Base(path), enter: func(ctx context.Context, b Benchmark, size int) (entry, error) {
		p := &process{cmd: exec.CommandContext(ctx, path, args...), ctx: ctx}
		p.cmd.Args = append(p.cmd.Args, b.Name, strconv.Itoa(size))
		if err := p.start(); err != nil {
			return nil, err
		}
		return p, nil
	}}
}

// A process is an entry of a [Program].
type process struct {
	ctx        context.Context
	cmd        *exec.Cmd
	questions  io.WriteCloser
	answers    *bufio.Scanner
	complaints bytes.Buffer
}

func (p *process) start() (err error) {
	p.cmd.Stderr, p.cmd.WaitDelay = &p.complaints, time.Second
	if p.questions, err = p.cmd.StdinPipe(); err != nil {
		return err
	}
	answers, err := p.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	p.answers = bufio.NewScanner(answers)
	if err := p.cmd.Start(); err != nil {
		return err
	}
	switch greeting, err := p.line(); {
	case err != nil || greeting == "ready":
		return err
	case greeting == "absent":
		return cmp.Or(p.close(), errAbsent)
	default:
		return p.abandon(fmt.Errorf(`it printed %q, not "ready" or "absent"`, greeting))
	}
}

func (p *process) line() (string, error) {
	if !p.answers.Scan() {
		if err := p.answers.Err(); err != nil {
			return "", p.abandon(err)
		}
		return "", cmp.Or(p.close(), errors.New("it ended without an answer"))
	}
	return strings.TrimSpace(p.answers.Text()), nil
}

// abandon ends a program that does not keep to the protocol.
func (p *process) abandon(cause error) error {
	_ = p.cmd.Process.Kill() // it may have ended
	_ = p.close()
	return cause
}

func (p *process) ask(question string) (float64, error) {
	fmt.Fprintln(p.questions, question) // if it has ended, reading says why
	answer, err := p.line()
	if err != nil {
		return 0, err
	}
	x, err := strconv.ParseFloat(answer, 64)
	if err != nil {
		return 0, p.abandon(fmt.Errorf("its answer to %q is %q, not a number", question, answer))
	}
	return x, nil
}

func (p *process) run(n int) (time.Duration, error) {
	seconds, err := p.ask(fmt.Sprint("run ", n))
	return time.Duration(seconds * float64(time.Second)), err
}

// rest outwaits the threads of OpenMP, which spin for some milliseconds after their work.
func (p *process) rest() { time.Sleep(20 * time.Millisecond) }

func (p *process) outcome() (outcome, error) {
	sum, err := p.ask("checksum")
	return outcome{checksum: sum, hasResult: true}, err
}

func (p *process) close() error {
	if p.cmd.ProcessState != nil {
		return nil
	}
	_ = p.questions.Close() // the end of its input tells it to end
	if err := p.cmd.Wait(); err != nil {
		return cmp.Or(p.ctx.Err(), fmt.Errorf("%w: %s", err, bytes.TrimSpace(p.complaints.Bytes())))
	}
	return nil
}
