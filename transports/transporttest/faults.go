package transporttest

import (
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"golang.org/x/time/rate"
)

// Fault is one way for a call to go wrong.
type Fault string

// The faults.
const (
	// TooManyRequests is a 429 that asks for a second's wait.
	TooManyRequests Fault = "429"
	ServerError     Fault = "500"
	// ErrorPage is a proxy's 502, in HTML that quotes the path.
	ErrorPage Fault = "502"
	// DropBefore closes the connection before the call takes effect, and DropAfter once it has.
	DropBefore Fault = "drop before"
	DropAfter  Fault = "drop after"
)

type plannedFault struct {
	fault Fault
	kind  Kind
}

type faultSettings struct {
	planned   []plannedFault
	permanent Fault
	// matching is the fault of every call for which matches, unless nil, is true.
	matching Fault
	matches  func(Exchange) bool
	chance   float64
	random   *rand.Rand
	outage   bool
	delay    time.Duration
	// buckets is nil while rates are not limited.
	buckets map[string]*rate.Limiter
}

// Fail makes the next calls of a kind go wrong, one for each fault.
func (s *Service) Fail(kind Kind, faults ...Fault) {
	s.Change(func() {
		for _, fault := range faults {
			s.planned = append(s.planned, plannedFault{fault, kind})
		}
	})
}

// FailAll gives every call a fault from now on. The empty fault ends that.
func (s *Service) FailAll(fault Fault) { s.Change(func() { s.permanent = fault }) }

// FailMatching gives a fault, from now on, to every call that matches. A nil function ends that.
func (s *Service) FailMatching(fault Fault, matches func(Exchange) bool) {
	s.Change(func() { s.matching, s.matches = fault, matches })
}

// FailAtRandom gives every call a chance, from 0 to 1, of one of the faults.
func (s *Service) FailAtRandom(chance float64, seed uint64) {
	s.Change(func() { s.chance, s.random = chance, rand.New(rand.NewPCG(seed, seed)) })
}

// SetOutage drops every connection, open or new, until it is switched off. People can still act.
func (s *Service) SetOutage(down bool) {
	s.Change(func() { s.outage = down })
	if down {
		s.server.CloseClientConnections()
	}
}

// HangUp drops the open connections and waits for their calls to end, so that no call from a bot that was
// killed takes effect later.
func (s *Service) HangUp() {
	s.TB.Helper()
	s.server.CloseClientConnections()
	s.Await("the open calls to end", func() bool { return s.serving == 0 })
}

// SetDelay makes everything take this long each way: half of a round trip.
func (s *Service) SetDelay(oneWay time.Duration) { s.Change(func() { s.delay = oneWay }) }

// LimitRates switches the service's rate limits, which start off.
func (s *Service) LimitRates(on bool) {
	s.Change(func() {
		s.buckets = nil
		if on {
			s.buckets = map[string]*rate.Limiter{}
		}
	})
}

// The rest is for the fakes.

// IsDown reports an outage. The lock must be held.
func (s *Service) IsDown() bool { return s.outage }

// Delay is the one-way delay. The lock must be held.
func (s *Service) Delay() time.Duration { return s.delay }

// LimitsRates reports whether the rate limits are on. The lock must be held.
func (s *Service) LimitsRates() bool { return s.buckets != nil }

// Spend takes one call from a token bucket, or says how long to wait. The lock must be held.
func (s *Service) Spend(bucket string, every time.Duration, burst int) time.Duration {
	if s.buckets == nil {
		return 0
	}
	if s.buckets[bucket] == nil {
		s.buckets[bucket] = rate.NewLimiter(rate.Every(every), burst)
	}
	now := time.Now()
	if s.buckets[bucket].AllowN(now, 1) {
		return 0
	}
	return time.Duration((1 - s.buckets[bucket].TokensAt(now)) * float64(every))
}

// Reply is the answer to a call.
type Reply struct {
	Status      int
	ContentType string
	Body        []byte
}

// JSON is a reply with a JSON body.
func JSON(status int, body any) Reply {
	data, err := json.Marshal(body)
	if err != nil {
		panic(err)
	}
	return Reply{Status: status, ContentType: "application/json", Body: data}
}

// Exchange is a call that has been read and waits for its reply.
type Exchange struct {
	Kind Kind
	Name string
	// Text holds the message's text as it was sent, and HasFile says that the call uploads a file.
	Text    string
	HasFile bool
	Handle  func() Reply
	// Refuse gives a 429 or a 500 in the service's own words.
	Refuse func(status int) Reply
}

// Serve records a call and answers it, through the delay and the faults.
func (s *Service) Serve(w http.ResponseWriter, r *http.Request, exchange Exchange) {
	var (
		delay time.Duration
		fault Fault
		at    int
	)
	s.Look(func() { delay, s.serving = s.delay, s.serving+1 })
	defer s.Change(func() { s.serving-- })
	time.Sleep(delay)
	s.Change(func() {
		fault, at = s.nextFault(exchange), len(s.calls)
		s.calls = append(s.calls, Call{Kind: exchange.Kind, Name: exchange.Name, At: time.Now(), Fault: fault})
	})
	var reply Reply
	switch fault {
	case DropBefore:
		panic(http.ErrAbortHandler)
	case TooManyRequests:
		reply = exchange.Refuse(http.StatusTooManyRequests)
	case ServerError:
		reply = exchange.Refuse(http.StatusInternalServerError)
	case ErrorPage:
		reply = Reply{http.StatusBadGateway, "text/html", []byte("<h1>Bad Gateway</h1><p>" + r.URL.Path)}
	default:
		reply = exchange.Handle()
	}
	s.Change(func() {
		s.calls[at].Handled = time.Now()
		s.calls[at].Status, delay = reply.Status, s.delay
		if reply.Status >= http.StatusBadRequest {
			s.calls[at].Refusal = string(reply.Body)
		}
	})
	if fault == DropAfter {
		panic(http.ErrAbortHandler)
	}
	time.Sleep(delay)
	w.Header().Set("Content-Type", reply.ContentType)
	w.WriteHeader(reply.Status)
	_, _ = w.Write(reply.Body)
}

func (s *Service) nextFault(exchange Exchange) Fault {
	if s.outage {
		return DropBefore
	}
	if s.matches != nil && s.matches(exchange) {
		return s.matching
	}
	applies := func(p plannedFault) bool { return p.kind == AnyCall || p.kind == exchange.Kind }
	if at := slices.IndexFunc(s.planned, applies); at >= 0 {
		fault := s.planned[at].fault
		s.planned = slices.Delete(s.planned, at, at+1)
		return fault
	}
	if s.chance > 0 && s.random.Float64() < s.chance {
		faults := []Fault{TooManyRequests, ServerError, ErrorPage, DropBefore, DropAfter}
		return faults[s.random.IntN(len(faults))]
	}
	return s.permanent
}
