//go:build commands && unix

package docs_test

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

// release is the version that the working tree is published as.
const release = "v0.0.1"

// A stranger has Go, and can fetch the working tree as a release: from a module
// proxy, or with git. Both are folders here, so nothing is fetched from elsewhere.
type stranger struct {
	dir string
	env []string
}

// sh runs a script that must succeed, and returns what it printed.
func (s *stranger) sh(t *testing.T, dir, script string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", script)
	command.Dir, command.Env, command.WaitDelay = dir, s.env, time.Second
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v from\n%s\nwhich printed\n%s", err, script, out)
	}
	return string(out)
}

func (s *stranger) folder(t *testing.T, name string, mode os.FileMode) string {
	t.Helper()
	dir := filepath.Join(s.dir, name)
	must(t, os.MkdirAll(dir, 0o777))
	must(t, os.Chmod(dir, mode))
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newStranger publishes the working tree, and installs the command from its zip.
func newStranger(t *testing.T) *stranger {
	s := &stranger{dir: t.TempDir(), env: append(os.Environ(), "GOWORK=off", "GIT_CONFIG_GLOBAL="+os.DevNull)}
	must(t, os.Chmod(filepath.Dir(s.dir), 0o755)) // for another user to reach
	repository := s.folder(t, "repository", 0o755)
	downloads := s.sh(t, root, `go mod download >/dev/null 2>&1; go env GOMODCACHE`)
	s.sh(t, root, fmt.Sprintf(`git ls-files -z -co --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -x -C %q`, repository))
	s.sh(t, repository, `git init -q; git add .; git -c user.name=test -c user.email=test@example.com commit -qm release; git tag `+release)

	var archive bytes.Buffer
	must(t, zip.CreateFromVCS(&archive, module.Version{Path: modulePath, Version: release}, repository, release, ""))
	versions := s.folder(t, filepath.Join("proxy", modulePath, "@v"), 0o755)
	for name, data := range map[string][]byte{
		"list":            []byte(release),
		release + ".info": fmt.Appendf(nil, `{"Version": %q}`, release),
		release + ".mod":  fileText(t, "go.mod"),
		release + ".zip":  archive.Bytes(),
	} {
		must(t, os.WriteFile(filepath.Join(versions, name), data, 0o666))
	}

	bin := s.folder(t, "bin", 0o755)
	s.env = append(s.env,
		"GOPROXY=file://"+filepath.Join(s.dir, "proxy")+",file://"+filepath.Join(strings.TrimSpace(downloads), "cache", "download"),
		"GOSUMDB=off", "GOPRIVATE=", "GONOPROXY=", "GOTOOLCHAIN=local", "GOMODCACHE="+filepath.Join(s.dir, "modules"),
		"GOFLAGS=-trimpath -modcacherw -buildvcs=false", "CGO_ENABLED=0", "GOBIN="+bin, "PATH="+bin+":"+os.Getenv("PATH"))
	s.sh(t, s.dir, "go install "+modulePath+"/cmd/guanaco@latest")
	return s
}

// forget removes every copy of Guanaco that the go command has made.
func (s *stranger) forget(t *testing.T) {
	owner := filepath.Dir(modulePath)
	s.sh(t, filepath.Join(s.dir, "modules"), "rm -rf "+owner+" cache/download/"+owner)
}

func TestAStranger(t *testing.T) {
	s := newStranger(t)
	t.Run("FollowsTheDocs", s.followsTheDocs)
	if *needs != "" {
		return
	}
	t.Run("VendorsTheLibrary", s.vendorsTheLibrary)
	t.Run("RunsTheCommandWithNothingElse", s.runsTheCommandWithNothingElse)
	t.Run("InstallsWithGit", s.installsWithGit)
}

// buildExample builds the README's program in a module of its own, and checks what it prints.
func (s *stranger) buildExample(t *testing.T, fetch string) (program string) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "main.go"), fileText(t, "examples/saxpy/main.go"), 0o666))
	s.sh(t, dir, "go mod init example.com/saxpy; "+fetch+"; go build; rm -rf main.go go.mod vendor")
	if out := s.sh(t, dir, "./saxpy"); out != "[12 24 36]\n" {
		t.Errorf("the program printed %q", out)
	}
	return filepath.Join(dir, "saxpy")
}

func (s *stranger) vendorsTheLibrary(t *testing.T) {
	program := s.buildExample(t, "go mod tidy; go mod vendor; export GOPROXY=off GOMODCACHE=$PWD/none")
	build, err := buildinfo.ReadFile(program)
	must(t, err)
	for _, m := range build.Deps {
		if !slices.Contains([]string{modulePath, "golang.org/x/arch", "golang.org/x/sync", "golang.org/x/sys"}, m.Path) {
			t.Errorf("the program holds %s", m.Path)
		}
	}
	if runtime.GOOS == "linux" {
		file, err := elf.Open(program)
		must(t, err)
		defer file.Close()
		if libraries, err := file.ImportedLibraries(); err != nil || len(libraries) > 0 {
			t.Errorf("the program needs %v (error %v)", libraries, err)
		}
	}
}

// The command has no source, no programs on its path, and a home that it cannot write to.
func (s *stranger) runsTheCommandWithNothingElse(t *testing.T) {
	s.forget(t)
	home, work := s.folder(t, "home", 0o555), s.folder(t, "work", 0o777)
	for _, c := range []struct {
		line, want string
		status     int
	}{
		{"--version", "guanaco " + release, 0},
		{"devices", "pool", 0},
		{"examples wakefield-2d", "wakefield-2d.toml", 0},
		{"sim wakefield-2d.toml -s 2", "results are in", 0},
		{"explain dot", "-- IR", 0},
		{"bench nbody", "pool", 0},
		{"examples thermal --out " + home, "permission denied", 1},
		{"vet", `"go": executable file not found`, 1},
	} {
		command := exec.CommandContext(t.Context(), filepath.Join(s.dir, "bin", "guanaco"), strings.Fields(c.line)...)
		command.Dir, command.Env = work, []string{"HOME=" + home, "TMPDIR=" + home, "PATH=" + home}
		if os.Geteuid() == 0 { // whom no permission stops
			const nobody = 65534
			command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		if out, err := command.CombinedOutput(); command.ProcessState.ExitCode() != c.status || !strings.Contains(string(out), c.want) {
			t.Errorf("guanaco %s: want status %d and %q, got error %v and\n%s", c.line, c.status, c.want, err, out)
		}
	}
}

func (s *stranger) installsWithGit(t *testing.T) {
	s.forget(t)
	s.sh(t, s.dir, "rm -r bin/guanaco proxy/*")
	s.env = append(s.env, "GOPRIVATE="+modulePath, "GONOPROXY="+modulePath, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+filepath.Join(s.dir, "repository")+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+modulePath)
	if out := s.sh(t, s.dir, "go install "+modulePath+"/cmd/guanaco@latest; guanaco --version"); !strings.Contains(out, "guanaco "+release) {
		t.Errorf("got %s", out)
	}
	s.buildExample(t, "go get "+modulePath+"; go list -deps -tags cuda,opencl")
}
