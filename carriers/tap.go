package carriers

import "gatewayd/smpp"

// Tap watches a carrier's SMPP traffic. Its methods are called from several goroutines, must not
// wait, and must neither keep nor change the bytes that they are shown.
type Tap interface {
	// Frame sees a PDU as it is read or about to be written, with its password or text.
	Frame(p *Profile, slot int, sent bool, frame []byte)
	// NoSecret sees a submit that is not a one-time password, before Frame does.
	NoSecret(m smpp.Message)
}

// SetTaps replaces all taps, by carrier. It keeps the map.
func (f *Fleet) SetTaps(taps map[string]Tap) { f.taps.Store(&taps) }

func (l *smppLink) tap() Tap {
	if taps := l.bind.carrier.fleet.taps.Load(); taps != nil {
		return (*taps)[l.bind.profile.Name]
	}
	return nil
}

func (l *smppLink) trace(sent bool, frame []byte) {
	if l.bind.debugging() {
		l.logFrame(sent, frame)
	}
	if tap := l.tap(); tap != nil {
		tap.Frame(l.profile(), l.bind.slot, sent, frame)
	}
}
