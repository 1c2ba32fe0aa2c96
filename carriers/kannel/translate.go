package kannel

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"gatewayd/carriers"
	"gatewayd/internal/config"
)

// copied lists the settings that mean the same on both sides. The fallback is Kannel's default,
// where ours would change what the carrier sees.
var copied = []struct{ from, to, unit, fallback string }{
	{from: "max-pending-submits", to: "smpp.window"},
	{from: "enquire-link-interval", to: "smpp.enquire_link", unit: "s"},
	{from: "wait-ack", to: "smpp.response_timeout", unit: "s", fallback: "60"},
	{from: "reconnect-delay", to: "smpp.reconnect_delay", unit: "s", fallback: "10"},
	{from: "bind-addr-ton", to: "smpp.address_ton"},
	{from: "bind-addr-npi", to: "smpp.address_npi"},
	{from: "our-host", to: "smpp.local_address"},
	{from: "dest-addr-ton", to: "destination.ton"},
	{from: "dest-addr-npi", to: "destination.npi"},
	{from: "service-type", to: "submit.service_type"},
	{from: "esm-class", to: "submit.esm_class", fallback: "3"},
	{from: "priority", to: "submit.priority_flag"},
	{from: "validityperiod", to: "submit.max_validity", unit: "m"},
	{from: "max-sms-octets", to: "encoding.part_octets"},
	{from: "my-number", to: "inbound.to"},
}

// translated lists the settings whose values have other names. Kannel's are in lower case.
var translated = []struct {
	from, to string
	values   map[string]string
}{
	{"interface-version", "smpp.version", map[string]string{"33": "3.3", "0x33": "3.3", "34": "", "0x34": "", "50": "5.0", "0x50": "5.0"}},
	{"alt-charset", "encoding.default_alphabet", map[string]string{"gsm": "gsm7", "ascii": "ascii", "us-ascii": "ascii", "latin1": "latin1", "iso-8859-1": "latin1", "iso8859-1": "latin1"}},
	{"alt-addr-charset", "sender.alphabet", map[string]string{"gsm": "gsm7", "utf-8": "utf8", "latin1": "latin1", "iso-8859-1": "latin1", "windows-1252": "latin1"}},
	// With one base on both sides, 0 and 3, Kannel still ignores padding and case, as auto does.
	{"msg-id-type", "receipts.id_format", map[string]string{
		"0": "auto", "1": "hex_to_decimal", "2": "decimal_to_hex", "3": "auto",
		"0x00": "auto", "0x01": "hex_to_decimal", "0x02": "decimal_to_hex", "0x03": "auto",
	}},
}

func (d *draft) translate(core *group, tlvs []*group) {
	g := d.groups[0]
	d.setText("name", d.name)
	if g.flag("dead-start") {
		d.set("enabled", "false")
	}
	d.setList("countries", yaml.FlowStyle, quote(carriers.Anywhere))
	d.note(`countries is "*", so it may be chosen for any destination: list its countries, since Kannel's routing is not carried over`)
	d.translateLogin()
	d.translateBinds()
	for _, c := range copied {
		if value := cmp.Or(g.word(c.from), c.fallback); value != "" {
			d.set(c.to, value+c.unit)
		}
	}
	for _, t := range translated {
		value, ok := t.values[strings.ToLower(g.word(t.from))]
		if d.set(t.to, value); !ok && g.word(t.from) != "" {
			d.note("%s has a value that %s lacks, and was left out", t.from, t.to)
		}
	}
	d.translateTLS(core)
	d.translateSender()
	d.translateSubmit(core)
	d.translateTLVs(tlvs)
	d.compareGroups()
}

func (d *draft) translateLogin() {
	g := d.groups[0]
	var addresses []string
	for _, link := range d.groups {
		port := link.word("receive-port")
		if sends(link) {
			port = link.word("port")
		}
		if address := net.JoinHostPort(link.word("host"), port); !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
		if receives(link) && link.word("receive-port") != port {
			d.note("receive-port differs from port, but every bind of a profile goes to the same address")
		}
	}
	if len(addresses) > 1 {
		d.note("its groups have different hosts or ports: these are now tried in order, not used side by side")
	}
	var items []*yaml.Node
	for _, address := range addresses {
		items = append(items, quote(address))
	}
	d.setList("smpp.address", yaml.FlowStyle, items...)
	d.setText("smpp.system_id", login(g))
	if password := g.find("smsc-password"); password != nil {
		d.setText("smpp.password", password.value)
		if strings.Contains(password.value, " #") {
			d.note("the password was taken whole, as Kannel takes it, though it seems to end in a comment")
		}
	}
	if g.find("system-type") == nil {
		d.note("system-type is not set, and none is sent; if the bind is refused, try smpp.system_type: VMA")
	}
	for _, key := range []string{"system-type", "address-range"} {
		if value := g.text(key); value != "" {
			d.setText("smpp."+strings.ReplaceAll(key, "-", "_"), value)
		}
	}
}

func isPort(value string) bool { return value != "" && value != "0" }

func sends(g *group) bool { return isPort(g.word("port")) }

// receives reports whether the group has a receiver bind of its own.
func receives(g *group) bool { return isPort(g.word("receive-port")) && !g.flag("transceiver-mode") }

// translateBinds adds up sessions and throughput, which Kannel gives for each connection.
func (d *draft) translateBinds() {
	var transceivers, transmitters, receivers int
	var rates []string
	for _, g := range d.groups {
		instances, err := config.ParseInt(cmp.Or(g.word("instances"), "1"))
		if err != nil || instances < 1 || instances > maxInstances {
			d.note("instances is not a number from 1 to %d, and was taken as 1", maxInstances)
			instances = 1
		}
		n := int(instances)
		if receives(g) {
			receivers += n
		}
		if !sends(g) {
			continue
		}
		rates = append(rates, slices.Repeat([]string{g.word("throughput")}, n)...)
		if g.flag("transceiver-mode") {
			transceivers += n
		} else {
			transmitters += n
		}
	}
	d.translateMode(transceivers, transmitters, receivers)
	d.translateRate(rates)
}

const maxInstances = 1000

func (d *draft) translateMode(transceivers, transmitters, receivers int) {
	binds := transceivers + transmitters + receivers
	switch {
	case transceivers > 0:
		if transceivers < binds {
			d.note("its groups mix transceivers with other binds: all are now transceivers")
		}
	case transmitters == 0:
		d.set("smpp.bind", string(carriers.Receiver))
	case receivers == 0:
		d.set("smpp.bind", string(carriers.Transmitter))
		d.set("receipts.expect", "none")
		d.note("it has no receiving bind, so it asks for no receipts and its messages end as sent")
	default:
		d.set("smpp.bind", string(carriers.Split))
		d.set("smpp.receivers", strconv.Itoa(receivers))
	}
	d.set("smpp.binds", strconv.Itoa(binds))
}

func (d *draft) translateRate(rates []string) {
	total, unlimited := 0.0, false
	for _, text := range rates {
		rate, err := strconv.ParseFloat(cmp.Or(text, "0"), 64)
		if err != nil {
			d.set("rate", text) // the loader says what is wrong with it
			return
		}
		total, unlimited = total+rate, unlimited || rate == 0
	}
	if total == 0 {
		return
	}
	whole := max(1, int(total+1e-9))
	d.set("rate", strconv.Itoa(whole))
	switch {
	case unlimited:
		d.note("only some of its groups have a throughput: rate is their sum, %d, for all binds", whole)
	case float64(whole) != total:
		d.note("throughput adds up to %g a second, and rate must be whole: it is %d", total, whole)
	}
}

func (d *draft) translateTLS(core *group) {
	g := d.groups[0]
	if !g.flag("use-ssl") {
		return
	}
	d.set("smpp.tls.enabled", "true")
	d.set("smpp.tls.ca_file", core.text("ssl-trusted-ca-file"))
	d.set("smpp.tls.cert_file", cmp.Or(g.text("ssl-client-certkey-file"), core.text("ssl-client-certkey-file")))
	d.note("the carrier's certificate will be verified, which Kannel may not have done: a private one needs smpp.tls.ca_file")
}

// translateSender follows Kannel's autodetection, which leaves the given TON and NPI to senders
// that are all digits.
func (d *draft) translateSender() {
	g := d.groups[0]
	ton, npi := g.word("source-addr-ton"), g.word("source-addr-npi")
	if g.word("source-addr-autodetect") != "" && !g.flag("source-addr-autodetect") {
		d.set("sender.ton", cmp.Or(ton, "2"))
		d.set("sender.npi", cmp.Or(npi, "1"))
		return
	}
	d.set("sender.short_code_ton", cmp.Or(ton, "2"))
	d.set("sender.short_code_npi", cmp.Or(npi, "1"))
}

func (d *draft) translateSubmit(core *group) {
	g := d.groups[0]
	if g.word("dest-addr-ton") == "" {
		d.note("destinations go out as international, TON 1; Kannel gave TON 2 to those without a +")
	}
	if g.word("validityperiod") == "" {
		d.set("submit.validity", "omit")
		d.note("submit.validity is omit, as in Kannel: remove it if the carrier takes a validity, so that stale messages expire there")
	} else {
		d.set("submit.validity", "absolute")
	}
	if g.flag("alt-dcs") {
		d.set("encoding.flash_f0", "true")
	}
	if g.word("wait-ack-expire") != "" {
		d.note("wait-ack-expire was left out: an unanswered submit is not sent again, unless you add in_doubt: resend")
	}
	if attempts := core.word("sms-resend-retry"); attempts == "-1" {
		d.note("sms-resend-retry is endless, but retries here are bounded by retry.attempts")
	} else {
		d.set("retry.attempts", attempts)
	}
	if seconds := core.word("sms-resend-freq"); seconds != "" {
		d.set("retry.delay", seconds+"s")
	}
}

func (d *draft) translateTLVs(tlvs []*group) {
	own := func(t *group) bool {
		return slices.ContainsFunc(strings.Split(t.word("smsc-id"), ";"), func(id string) bool {
			return slices.ContainsFunc(d.groups, func(g *group) bool { return label(g) == strings.TrimSpace(id) })
		})
	}
	var items []*yaml.Node
	for _, t := range tlvs {
		overridden := slices.ContainsFunc(tlvs, func(o *group) bool {
			return own(o) && (o.word("name") == t.word("name") || o.word("tag") == t.word("tag"))
		})
		if own(t) || t.word("smsc-id") == "" && !overridden {
			items = append(items, tlvNode(t))
		}
	}
	if len(items) > 0 {
		d.setList("tlvs", 0, items...)
	}
}

var integerTypes = map[string]string{"1": "int8", "2": "int16", "4": "int32", "8": "int64"}

func tlvNode(t *group) *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode}
	add := func(key string, value *yaml.Node) {
		if value.Value != "" {
			n.Content = append(n.Content, plain(key), value)
		}
	}
	add("tag", plain(t.word("tag")))
	add("param", quote(t.word("name")))
	add("value", quote(t.text("const")))
	switch kind, length := strings.ToLower(t.word("type")), t.word("length"); kind {
	case "integer":
		add("type", plain(cmp.Or(integerTypes[length], kind)))
	case "nulterminated":
		add("type", plain("cstring"))
	case "octetstring":
		add("max_length", plain(length))
	default:
		add("type", plain(kind))
	}
	return n
}

// compareGroups accepts what the further groups repeat from the first, and notes where they differ.
func (d *draft) compareGroups() {
	for _, g := range d.groups[1:] {
		for _, v := range g.variables {
			i := slices.IndexFunc(d.groups[0].variables, func(first *variable) bool { return first.key == v.key && first.used })
			v.used = v.used || i >= 0 && d.groups[0].variables[i].value == v.value
		}
		d.note("the group at %s has the same login, and became further binds of this profile", g.place)
	}
}
