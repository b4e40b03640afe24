package claude

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// price is what a million tokens cost in dollars, for the models of a family from one version on.
type price struct {
	family           string
	since            version
	input, cacheRead float64
	// longFactor multiplies the whole price of a call whose prompt has more than longPrompt tokens. Zero is none.
	longFactor float64
}

type version struct{ major, minor int }

// listPrices has each family's versions in order, so a model newer than this table is priced as the last known.
var listPrices = []price{
	{family: "haiku", input: 0.8, cacheRead: 0.08},
	{family: "haiku", since: version{4, 0}, input: 1, cacheRead: 0.1},
	{family: "haiku", since: version{5, 0}, input: 0.1, cacheRead: 0.01, longFactor: 5},
	{family: "sonnet", input: 3, cacheRead: 0.3},
	{family: "sonnet", since: version{5, 0}, input: 2, cacheRead: 0.2},
	{family: "sonnet", since: version{5, 5}, input: 2, cacheRead: 0.1},
	{family: "opus", input: 15, cacheRead: 1.5},
	{family: "opus", since: version{4, 5}, input: 5, cacheRead: 0.5},
	{family: "opus", since: version{5, 5}, input: 4, cacheRead: 0.2},
	{family: "fable", input: 10, cacheRead: 1},
	{family: "fable", since: version{5, 1}, input: 10, cacheRead: 0.25},
	{family: "fable", since: version{5, 2}, input: 8, cacheRead: 0.2},
	{family: "mythos", input: 10, cacheRead: 1},
	{family: "mythos", since: version{5, 1}, input: 10, cacheRead: 0.25},
	{family: "mythos", since: version{5, 2}, input: 8, cacheRead: 0.2},
}

const (
	// Every model's output and cache writes cost these multiples of its input.
	outputFactor         = 5
	cacheWriteFactor     = 1.25
	hourCacheWriteFactor = 2
	// These multiply the whole price of a call in fast mode, and of one that must be served in the United States.
	fastFactor = 2
	usFactor   = 1.1

	longPrompt = 100_000
)

// modelVersion finds the version in a name such as claude-opus-4-5, claude-3-5-haiku or claude-opus-4-20250514.
var modelVersion = core.LazyRegexp(`claude-(?:[a-z]+-)?(\d{1,2})(?:[-.](\d{1,2}))?\b`)

// priceOf gives the zero price for a model of no known family, and the newest for a name without a version.
func priceOf(model string) (found price) {
	own := version{major: math.MaxInt}
	if parts := modelVersion().FindStringSubmatch(model); parts != nil {
		own.major, _ = strconv.Atoi(parts[1])
		own.minor, _ = strconv.Atoi(parts[2]) // A missing one is zero.
	}
	for _, price := range listPrices {
		reached := cmp.Or(cmp.Compare(own.major, price.since.major), cmp.Compare(own.minor, price.since.minor)) >= 0
		if reached && strings.Contains(model, price.family) {
			found = price
		}
	}
	return found
}

// listPrice is what one call to a model costs, in dollars.
func listPrice(model string, used usage) float64 {
	price, forAnHour := priceOf(model), min(used.Written.ForAnHour, used.CacheWrite)
	asInput := float64(used.Input) + outputFactor*float64(used.Output) +
		cacheWriteFactor*float64(used.CacheWrite-forAnHour) + hourCacheWriteFactor*float64(forAnHour)
	dollars := (price.input*asInput + price.cacheRead*float64(used.CacheRead)) / 1e6
	if used.Input+used.CacheWrite+used.CacheRead > longPrompt {
		dollars *= cmp.Or(price.longFactor, 1)
	}
	if used.Speed == "fast" {
		dollars *= fastFactor
	}
	if used.Region == "us" {
		dollars *= usFactor
	}
	return dollars
}
