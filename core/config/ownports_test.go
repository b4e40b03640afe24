package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core/config"
)

func TestOwnPortsAreTheAssistantsAndThoseOfNATSOnLoopback(t *testing.T) {
	assert.Empty(t, (&config.Config{}).OwnPorts())
	assert.Equal(t, []uint16{7787, 4222, 4333}, (&config.Config{
		Assistant: &config.Assistant{Listen: "[::1]:7787"},
		NATS:      &config.NATS{URL: "localhost, tls://user:word@127.0.0.1:4333,tls://nats.example.org:4444"},
	}).OwnPorts())
}
