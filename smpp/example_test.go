package smpp_test

import (
	"context"
	"fmt"
	"log"
	"net"

	"gatewayd/smpp"
	"gatewayd/smpp/text"
)

// A client binds, sends one text and unbinds. A real one would get conn from net.Dial or tls.Dial.
func Example() {
	ctx := context.Background()
	conn, carrierEnd := net.Pipe()
	go carrier(ctx, carrierEnd)

	login := smpp.Bind{SystemID: "shop", Password: "secret", InterfaceVersion: smpp.Version34}
	session, err := smpp.Connect(ctx, conn, smpp.BindTransmitter, login, smpp.Config{})
	if err != nil {
		log.Fatal(err)
	}
	go func() { _ = session.Run(ctx) }()

	encoded, err := text.Split("Your parcel is here 📦", text.Options{}, 1)
	if err != nil {
		log.Fatal(err)
	}
	for _, part := range encoded.Parts {
		m := &smpp.Message{
			Source:       smpp.Address{TON: 5, Value: "Shop"},
			Destination:  smpp.Address{TON: 1, NPI: 1, Value: "6281234567890"},
			DataCoding:   encoded.DataCoding,
			ShortMessage: part.UserData,
		}
		if part.HasUDH {
			m.ESMClass |= smpp.ESMUDHI
		}
		resp, err := session.Call(ctx, smpp.SubmitSM, m)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(resp.Status.String(), resp.MessageID())
	}
	if err := session.Unbind(ctx); err != nil {
		log.Fatal(err)
	}
	// Output:
	// the carrier got: Your parcel is here 📦
	// ESME_ROK 1f70bc50
}

func carrier(ctx context.Context, conn net.Conn) {
	handle := func(s *smpp.Session, request smpp.PDU) {
		m, ok := request.Body.(*smpp.Message)
		if !ok {
			s.Respond(request, smpp.StatusQueryFailed, nil)
			return
		}
		f := text.Decode(m.UserData(), m.HasUDH(), m.DataCoding, text.GSM7)
		fmt.Println("the carrier got:", f.Alphabet.Text(f.Data))
		s.Respond(request, smpp.StatusOK, &smpp.MessageResp{MessageID: "1f70bc50"})
	}
	anyone := func(smpp.CommandID, *smpp.Bind) smpp.Status { return smpp.StatusOK }
	if session, err := smpp.Accept(ctx, conn, smpp.Config{Handle: handle}, anyone); err == nil {
		_ = session.Run(ctx)
	}
}
