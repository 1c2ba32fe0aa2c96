package smpp

import (
	"fmt"
	"strconv"
	"strings"
)

// Status is a response's command_status. Carriers add values of their own, which are kept as they are.
type Status uint32 //nolint:errname // the specification's word

// The statuses of SMPP 3.4.
//
//nolint:errname // statuses first, errors second
const (
	StatusOK                        Status = 0x00
	StatusInvalidMessageLength      Status = 0x01
	StatusInvalidCommandLength      Status = 0x02
	StatusInvalidCommandID          Status = 0x03
	StatusInvalidBindStatus         Status = 0x04
	StatusAlreadyBound              Status = 0x05
	StatusInvalidPriority           Status = 0x06
	StatusInvalidRegisteredDelivery Status = 0x07
	StatusSystemError               Status = 0x08
	StatusInvalidSource             Status = 0x0A
	StatusInvalidDestination        Status = 0x0B
	StatusInvalidMessageID          Status = 0x0C
	StatusBindFailed                Status = 0x0D
	StatusInvalidPassword           Status = 0x0E
	StatusInvalidSystemID           Status = 0x0F
	StatusCancelFailed              Status = 0x11
	StatusReplaceFailed             Status = 0x13
	StatusMessageQueueFull          Status = 0x14
	StatusInvalidServiceType        Status = 0x15
	StatusInvalidDestinationCount   Status = 0x33
	StatusInvalidListName           Status = 0x34
	StatusInvalidDestinationFlag    Status = 0x40
	StatusInvalidReplace            Status = 0x42
	StatusInvalidESMClass           Status = 0x43
	StatusCannotSubmitToList        Status = 0x44
	StatusSubmitFailed              Status = 0x45
	StatusInvalidSourceTON          Status = 0x48
	StatusInvalidSourceNPI          Status = 0x49
	StatusInvalidDestinationTON     Status = 0x50
	StatusInvalidDestinationNPI     Status = 0x51
	StatusInvalidSystemType         Status = 0x53
	StatusInvalidReplaceFlag        Status = 0x54
	StatusInvalidMessageCount       Status = 0x55
	StatusThrottled                 Status = 0x58
	StatusInvalidSchedule           Status = 0x61
	StatusInvalidExpiry             Status = 0x62
	StatusInvalidDefaultMessage     Status = 0x63
	StatusTemporaryAppError         Status = 0x64
	StatusPermanentAppError         Status = 0x65
	StatusRejectedByApp             Status = 0x66
	StatusQueryFailed               Status = 0x67
	StatusInvalidTLVStream          Status = 0xC0
	StatusTLVNotAllowed             Status = 0xC1
	StatusInvalidTLVLength          Status = 0xC2
	StatusMissingTLV                Status = 0xC3
	StatusInvalidTLVValue           Status = 0xC4
	StatusDeliveryFailure           Status = 0xFE
	StatusUnknownError              Status = 0xFF
)

var statuses = map[Status]struct{ name, meaning string }{
	StatusOK:                        {"ESME_ROK", "no error"},
	StatusInvalidMessageLength:      {"ESME_RINVMSGLEN", "the message length is invalid"},
	StatusInvalidCommandLength:      {"ESME_RINVCMDLEN", "the command length is invalid"},
	StatusInvalidCommandID:          {"ESME_RINVCMDID", "the command is not supported"},
	StatusInvalidBindStatus:         {"ESME_RINVBNDSTS", "the session is not bound for this command"},
	StatusAlreadyBound:              {"ESME_RALYBND", "already bound: an old session still counts, or the account has no bind to spare"},
	StatusInvalidPriority:           {"ESME_RINVPRTFLG", "the priority flag is invalid"},
	StatusInvalidRegisteredDelivery: {"ESME_RINVREGDLVFLG", "the receipt request is invalid"},
	StatusSystemError:               {"ESME_RSYSERR", "the peer had a system error"},
	StatusInvalidSource:             {"ESME_RINVSRCADR", "the sender is invalid"},
	StatusInvalidDestination:        {"ESME_RINVDSTADR", "the destination is invalid, or not enabled on the account"},
	StatusInvalidMessageID:          {"ESME_RINVMSGID", "the message id is invalid"},
	StatusBindFailed:                {"ESME_RBINDFAIL", "the bind was refused"},
	StatusInvalidPassword:           {"ESME_RINVPASWD", "the password is wrong"},
	StatusInvalidSystemID:           {"ESME_RINVSYSID", "the system_id is not known"},
	StatusCancelFailed:              {"ESME_RCANCELFAIL", "the message could not be cancelled"},
	StatusReplaceFailed:             {"ESME_RREPLACEFAIL", "the message could not be replaced"},
	StatusMessageQueueFull:          {"ESME_RMSGQFUL", "the message queue is full"},
	StatusInvalidServiceType:        {"ESME_RINVSERTYP", "the service_type is invalid"},
	StatusInvalidDestinationCount:   {"ESME_RINVNUMDESTS", "the number of destinations is invalid"},
	StatusInvalidListName:           {"ESME_RINVDLNAME", "the distribution list is not known"},
	StatusInvalidDestinationFlag:    {"ESME_RINVDESTFLAG", "the destination flag is invalid"},
	StatusInvalidReplace:            {"ESME_RINVSUBREP", "submit with replace is not allowed"},
	StatusInvalidESMClass:           {"ESME_RINVESMCLASS", "the esm_class is invalid"},
	StatusCannotSubmitToList:        {"ESME_RCNTSUBDL", "the distribution list cannot be sent to"},
	StatusSubmitFailed:              {"ESME_RSUBMITFAIL", "the submit failed"},
	StatusInvalidSourceTON:          {"ESME_RINVSRCTON", "the sender's type of number is invalid"},
	StatusInvalidSourceNPI:          {"ESME_RINVSRCNPI", "the sender's numbering plan is invalid"},
	StatusInvalidDestinationTON:     {"ESME_RINVDSTTON", "the destination's type of number is invalid"},
	StatusInvalidDestinationNPI:     {"ESME_RINVDSTNPI", "the destination's numbering plan is invalid"},
	StatusInvalidSystemType:         {"ESME_RINVSYSTYP", "the system_type is wrong or missing"},
	StatusInvalidReplaceFlag:        {"ESME_RINVREPFLAG", "the replace_if_present flag is invalid"},
	StatusInvalidMessageCount:       {"ESME_RINVNUMMSGS", "the number of messages is invalid"},
	StatusThrottled:                 {"ESME_RTHROTTLED", "messages are being sent too fast"},
	StatusInvalidSchedule:           {"ESME_RINVSCHED", "the delivery time is invalid"},
	StatusInvalidExpiry:             {"ESME_RINVEXPIRY", "the validity period is invalid"},
	StatusInvalidDefaultMessage:     {"ESME_RINVDFTMSGID", "the predefined message is not known"},
	StatusTemporaryAppError:         {"ESME_RX_T_APPN", "the receiver cannot take the message now"},
	StatusPermanentAppError:         {"ESME_RX_P_APPN", "the receiver can never take the message"},
	StatusRejectedByApp:             {"ESME_RX_R_APPN", "the receiver rejects the message"},
	StatusQueryFailed:               {"ESME_RQUERYFAIL", "the query failed"},
	StatusInvalidTLVStream:          {"ESME_RINVOPTPARSTREAM", "the TLVs are malformed"},
	StatusTLVNotAllowed:             {"ESME_ROPTPARNOTALLWD", "a TLV is not allowed"},
	StatusInvalidTLVLength:          {"ESME_RINVPARLEN", "a TLV has the wrong length"},
	StatusMissingTLV:                {"ESME_RMISSINGOPTPARAM", "a required TLV is missing"},
	StatusInvalidTLVValue:           {"ESME_RINVOPTPARAMVAL", "a TLV has an invalid value"},
	StatusDeliveryFailure:           {"ESME_RDELIVERYFAILURE", "the delivery failed"},
	StatusUnknownError:              {"ESME_RUNKNOWNERR", "the peer gave no cause"},
}

// String returns the specification's name, such as "ESME_RTHROTTLED", or else the number, as "0x00000401".
func (s Status) String() string {
	if known, ok := statuses[s]; ok {
		return known.name
	}
	return fmt.Sprintf("0x%08X", uint32(s))
}

// Meaning explains s in plain words.
func (s Status) Meaning() string {
	if known, ok := statuses[s]; ok {
		return known.meaning
	}
	return "a status that SMPP 3.4 does not define; see the carrier's documentation"
}

// Error gives the name and the meaning.
func (s Status) Error() string { return s.String() + " (" + s.Meaning() + ")" }

// UnmarshalText reads what ParseStatus does.
func (s *Status) UnmarshalText(text []byte) (err error) {
	*s, err = ParseStatus(string(text))
	return err
}

// ParseStatus reads a name in any case, a hexadecimal number after "0x", or a decimal number.
func ParseStatus(s string) (Status, error) {
	word := strings.ToUpper(strings.TrimSpace(s))
	for status, known := range statuses {
		if word == known.name {
			return status, nil
		}
	}
	base := 10
	digits, isHex := strings.CutPrefix(word, "0X")
	if isHex {
		base = 16
	}
	n, err := strconv.ParseUint(digits, base, 32)
	if err != nil {
		return 0, fmt.Errorf("%q is not an SMPP status: write it like ESME_RTHROTTLED, 0x58 or 88", s)
	}
	return Status(n), nil
}
