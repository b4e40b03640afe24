package nats

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/crypto/bcrypt"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// DaemonName is the name in the daemon's own join file.
const DaemonName = "daemon"

const defaultPort = "4222"

// The files of a server's folder, besides the join files.
const (
	configFile      = "nats-server.conf"
	certificateFile = "server.pem"
	keyFile         = "server.key"
	membersFile     = "members.json"
)

// Server is a change to the set-up of a NATS server. Whoever it does not name stays as they are.
type Server struct {
	// Dir holds the server's files.
	Dir string
	// Address is the HOST[:PORT] at which every machine reaches the server. It is needed once.
	Address string
	// Add are workers that get a join file, unless they are members already.
	Add []string
	// Remove are workers that lose their credentials.
	Remove []string
}

// Written says where a server's files are.
type Written struct {
	Config string `json:"config"`
	// Daemon is the daemon's join file, and Workers has the new ones by name.
	Daemon  string            `json:"daemon"`
	Workers map[string]string `json:"workers"`
}

// members is what the server's config is made from.
type members struct {
	Address string `json:"address"`
	// Passwords are hashed, so a join file that was moved away leaves no secret behind.
	Passwords map[string]string `json:"passwords"`
}

// Write makes the server's certificate, its config and the join files.
func (s Server) Write() (written Written, err error) {
	if s.Dir, err = filepath.Abs(s.Dir); err != nil {
		return written, err
	}
	current, err := s.load()
	if err != nil {
		return written, err
	}
	certificate, err := s.certificate(current)
	if err != nil {
		return written, err
	}
	written = Written{Config: s.path(configFile), Daemon: s.joinFile(DaemonName), Workers: map[string]string{}}
	for _, name := range s.Remove {
		delete(current.Passwords, name)
		if err := os.Remove(s.joinFile(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return written, err
		}
	}
	for _, name := range append([]string{DaemonName}, s.Add...) {
		if current.Passwords[name] != "" {
			continue
		}
		if current.Passwords[name], err = s.writeJoin(name, current.Address, certificate); err != nil {
			return written, err
		}
		if name != DaemonName {
			written.Workers[name] = s.joinFile(name)
		}
	}
	listed, err := jsonOf(current)
	if err != nil {
		return written, err
	}
	return written, errors.Join(safefile.WritePrivate(s.path(membersFile), listed+"\n"), s.writeConfig(current))
}

// load reads the members so far, and checks the change against them.
func (s Server) load() (members, error) {
	current := members{Passwords: map[string]string{}}
	data, err := os.ReadFile(s.path(membersFile))
	if err == nil {
		err = json.Unmarshal(data, &current)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return current, err
	}
	for _, name := range slices.Concat(s.Add, s.Remove) {
		if err := CheckName(name); err != nil {
			return current, err
		}
	}
	for _, name := range s.Remove {
		if current.Passwords[name] == "" {
			return current, core.Say("nats.no_member").With("Name", name).With("Dir", s.Dir)
		}
	}
	address, err := parseAddress(cmp.Or(s.Address, current.Address))
	if err == nil && current.Address != "" && current.Address != address {
		err = core.Say("nats.other_address").With("Address", current.Address).With("Dir", s.Dir)
	}
	current.Address = address
	return current, err
}

func parseAddress(typed string) (string, error) {
	text := strings.ToLower(strings.TrimSpace(typed))
	text = strings.TrimPrefix(strings.TrimPrefix(text, "nats://"), "tls://")
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = strings.Trim(text, "[]"), defaultPort
	}
	ip := net.ParseIP(host)
	isName := host != "" && strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 || ip == nil && !isName || ip.IsUnspecified() {
		return "", core.Say("nats.want_address")
	}
	return net.JoinHostPort(host, port), nil
}

// writeJoin makes a member's password, and returns its hash.
func (s Server) writeJoin(user, address string, certificate []byte) (string, error) {
	join := struct {
		Name     string `yaml:"name"`
		URL      string `yaml:"url"`
		User     string `yaml:"user"`
		Password string `yaml:"password"`
		CA       string `yaml:"ca"`
	}{Name: user, URL: "tls://" + address, User: user, Password: rand.Text(), CA: string(certificate)}
	// A random password of this length gains nothing from a slow hash.
	hash, err := bcrypt.GenerateFromPassword([]byte(join.Password), bcrypt.MinCost)
	if err != nil {
		return "", err
	}
	data, err := yaml.Marshal(join)
	if err != nil {
		return "", err
	}
	return string(hash), safefile.WritePrivate(s.joinFile(user), string(data))
}

func (s Server) path(name string) string { return filepath.Join(s.Dir, name) }

func (s Server) joinFile(user string) string { return s.path(user + ".join") }

func jsonOf[T any](value T) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSpace(text.String()), err
}
