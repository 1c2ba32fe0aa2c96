package daemon

import (
	"testing"

	"gatewayd/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }
