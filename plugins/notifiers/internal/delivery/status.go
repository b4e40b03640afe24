package delivery

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// Timeout bounds one exchange with a service.
const Timeout = 30 * time.Second

// ByStatus says whether trying again can help, from the HTTP answer that caused err.
func ByStatus(answer *http.Response, err error) error {
	status := answer.StatusCode
	switch {
	case status >= 500, status == http.StatusRequestTimeout, status == http.StatusConflict,
		status == http.StatusTooEarly, status == http.StatusTooManyRequests:
		if wait := retryAfter(answer.Header.Get("Retry-After")); wait > 0 {
			return sdk.RetryAfter(err, wait)
		}
		return err
	case status == http.StatusBadRequest, status == http.StatusRequestEntityTooLarge,
		status == http.StatusUnprocessableEntity:
		return sdk.Rejected(err)
	case status >= 300:
		return sdk.Misconfigured(fmt.Errorf("%w; check the url and its credentials", err))
	}
	return err
}

// retryAfter reads a header that holds seconds or a date.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	return 0
}

// IsUntrusted reports whether a server's certificate was refused, which no retry can fix.
func IsUntrusted(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted
}
