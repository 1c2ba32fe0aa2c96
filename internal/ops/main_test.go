package ops

import (
	"testing"

	"gatewayd/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }
