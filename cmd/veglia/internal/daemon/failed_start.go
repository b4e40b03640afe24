package daemon

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/backup"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/safefile"
	"github.com/veglia-bot/veglia/locales"
)

const (
	// A service manager starts a failing daemon again every few seconds. The owner is told of the same cause once
	// in repeatPeriod, and of no more than maxCauses in it.
	repeatPeriod = 12 * time.Hour
	maxCauses    = 5
	sendTimeout  = 10 * time.Second
)

// openOrTell is Open for a daemon that nobody may be watching. If it cannot start, it says why in the chats.
func openOrTell(ctx context.Context, options Options) (*Daemon, error) {
	cfg := options.Config
	for wasTold := false; ; {
		daemon, err := Open(options)
		if err == nil {
			forgetFailedStarts(cfg)
			return daemon, nil
		}
		if errors.Is(err, errAlreadyRunning) || len(cfg.Chats) == 0 {
			return nil, err
		}
		if !wasTold {
			problem := core.Say("daemon.cannot_start").With("Host", cfg.Host).Because(err).MapText(cfg.Mask)
			cause := fmt.Sprintf("%x", sha256.Sum256([]byte(problem.Cause())))
			told := toldCauses(cfg)
			if slices.Contains(told, cause) || len(told) >= maxCauses || !sendWithoutStore(ctx, options, problem) ||
				rememberCauses(cfg, append(told, cause)) {
				return nil, err
			}
			// With nowhere to remember that the owner knows, each new process would tell them again.
			slog.Info("cannot start, and will keep trying", "error", inEnglish(problem))
			wasTold = true
		}
		if options.Clock.Sleep(ctx, time.Time{}, nil); ctx.Err() != nil {
			return nil, err
		}
	}
}

// failedStartFiles are where the causes that the owner knows of can be kept. The second serves when the data folder
// is the trouble.
func failedStartFiles(cfg *config.Config) []string {
	files := []string{filepath.Join(cfg.DataDir, "failed-start")}
	if cache, err := os.UserCacheDir(); err == nil {
		digest := sha256.Sum256([]byte(cfg.DataDir))
		files = append(files, filepath.Join(cache, "veglia", fmt.Sprintf("failed-start-%x", digest[:8])))
	}
	return files
}

// toldCauses lists the causes of failed starts that the owner has lately been told of.
func toldCauses(cfg *config.Config) (causes []string) {
	for _, path := range failedStartFiles(cfg) {
		if info, err := os.Stat(path); err != nil || time.Since(info.ModTime()).Abs() >= repeatPeriod {
			continue
		}
		if text, err := os.ReadFile(path); err == nil {
			causes = append(causes, strings.Fields(string(text))...)
		}
	}
	return core.Unique(causes)
}

func rememberCauses(cfg *config.Config, causes []string) bool {
	return slices.ContainsFunc(failedStartFiles(cfg), func(path string) bool {
		return safefile.WritePrivate(path, strings.Join(causes, "\n")) == nil
	})
}

func forgetFailedStarts(cfg *config.Config) {
	for _, path := range failedStartFiles(cfg) {
		// There is usually no such file, and one that stays expires by itself.
		_ = os.Remove(path)
	}
}

// sendWithoutStore tries once to send a text to where notices go, and reports whether it arrived anywhere.
func sendWithoutStore(ctx context.Context, options Options, text core.Phrase) bool {
	cfg := options.Config
	line := core.LineOf(core.Plain("🔴 " + locales.For(cfg.Preferences).Say(text)))
	message := core.Message{Blocks: []core.Block{line}}
	isQuiet := cfg.Preferences.IsQuiet(options.Clock.Now())
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	var sending sync.WaitGroup
	var arrived atomic.Bool
	for _, section := range cfg.Chats {
		transport := cfg.Types().Chat(section.Service).New(section, noStore{}, options.Clock)
		for _, to := range addressesWithoutStore(cfg, section) {
			sending.Go(func() {
				for _, part := range transport.Split(message) {
					envelope := core.Envelope{To: to, Message: part, Silent: isQuiet, Key: rand.Text()[:20]}
					if _, err := transport.Send(ctx, envelope); err != nil {
						slog.Info("the chat could not be told either", "chat", section.Service, "error", err)
						return
					}
					arrived.Store(true)
				}
			})
		}
	}
	sending.Wait()
	return arrived.Load()
}

// addressesWithoutStore knows the paired owners from the carryover.
func addressesWithoutStore(cfg *config.Config, section config.Chat) (addresses []core.Address) {
	if !section.Address.IsZero() {
		return []core.Address{section.Address}
	}
	for _, user := range section.Owners {
		addresses = append(addresses, core.Address{Service: section.Service, User: user})
	}
	if carryover, err := backup.ReadCarryover(cfg); err == nil {
		for _, owner := range carryover.Owners {
			if owner.Service == section.Service {
				addresses = append(addresses, core.Address{Service: owner.Service, User: owner.User})
			}
		}
	}
	return core.Unique(addresses)
}

// noStore is the store of a transport that only sends.
type noStore struct{}

var errNoStore = errors.New("there is no store")

func (noStore) Update(func(*core.Tx) error) error { return errNoStore }

func (noStore) View(func(*core.Tx) error) error { return errNoStore }
