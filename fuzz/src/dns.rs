//! DNS messages yield no more than they hold, and files mean the same with either line end.

use std::ffi::CStr;

use eventide::dns::config::resolv_conf::{self, Directive};
use eventide::dns::config::{ConfigFlags, Hosts, Options, Search, SearchList};
use eventide::dns::wire::query::{Encoded, Query};
use eventide::dns::wire::reply::{self, Answer, Data, Outcome, RecordType, Reply};
use eventide::dns::wire::{FLAG_RESPONSE, Name};

use crate::Target;

pub const DNS_MESSAGE: Target = Target {
    name: "dns_message",
    check: check_message,
    seeds: &[
        // A query with an EDNS record.
        b"\0\x01\x01\0\0\x01\0\0\0\0\0\x01\x01a\x03org\0\0\x01\0\x01\0\0\x29\x04\xd0\0\0\0\0\0\0",
        // An alias and an address, with compressed names.
        b"\0\x01\x81\x80\0\x01\0\x02\0\0\0\0\x01a\x03org\0\0\x01\0\x01\
          \xc0\x0c\0\x05\0\x01\0\0\0\x3c\0\x04\x01b\xc0\x0e\
          \xc0\x23\0\x01\0\x01\0\0\0\x3c\0\x04\xc0\0\x02\x01",
        // A reverse lookup's answer.
        b"\0\x01\x81\x80\0\x01\0\x01\0\0\0\0\x011\x04arpa\0\0\x0c\0\x01\
          \xc0\x0c\0\x0c\0\x01\0\0\0\x3c\0\x03\x01h\0",
        // No such name, with the zone's authority record.
        b"\0\x01\x81\x83\0\x01\0\0\0\x01\0\0\x01a\0\0\x1c\0\x01\
          \0\0\x06\0\x01\0\0\0\x3c\0\x16\0\0\0\0\0\x01\0\0\0\x02\0\0\0\x03\0\0\0\x04\0\0\0\x05",
        // A referral.
        b"\0\x01\x81\0\0\x01\0\0\0\x01\0\0\x01a\0\0\x01\0\x01\
          \0\0\x02\0\x01\0\0\0\x3c\0\x03\x01n\0",
        // A service, a mail server and a text.
        b"\0\x01\x81\x80\0\x01\0\x01\0\0\0\0\x02_s\0\0\x21\0\x01\
          \xc0\x0c\0\x21\0\x01\0\0\0\x3c\0\x09\0\x01\0\x02\0\x50\x01h\0",
        b"\0\x01\x81\x80\0\x01\0\x01\0\0\0\0\x01a\0\0\x0f\0\x01\
          \xc0\x0c\0\x0f\0\x01\0\0\0\x3c\0\x06\0\x0a\x01m\xc0\x0c",
        b"\0\x01\x81\x80\0\x01\0\x01\0\0\0\0\x01a\0\0\x10\0\x01\
          \xc0\x0c\0\x10\0\x01\0\0\0\x3c\0\x06\x02v=\x02\0x",
    ],
};

pub const DNS_FILES: Target = Target {
    name: "dns_files",
    check: check_files,
    seeds: &[
        b"# comment\nnameserver 127.0.0.1\nnameserver [::1]:53\nsearch a.test b.test ; c\ndomain d\n",
        b"options ndots:2 timeout:0.5 attempts:3 max-inflight:9 bind-to:127.0.0.1 use-vc\n\
          options initial-probe-timeout:1 max-probe-timeout:9 probe-backoff-factor:3 edns-udp-size:900\n",
        b"\xef\xbb\xbf127.0.0.1\tlocalhost Alias # comment\n\n::1 localhost\n",
    ],
};

/// Reads the message as a query and as a reply, whichever its header says that it is.
fn check_message(message: &[u8]) {
    let Some(&flags) = message.get(2) else { return };
    let [response_bit, _] = FLAG_RESPONSE.to_be_bytes();
    let mut message = message.to_vec();
    message[2] = flags & !response_bit;
    let Some(query) = Query::parse(&message) else { return check_reply(message, &Name::ROOT) };
    assert!(query.questions().count() <= message.len());
    let udp_size = query.edns().next().map_or(512, |edns| edns.udp_size);
    let question = query.questions().next().expect("a query has a question");

    let encoded = Encoded::new(1, &question, udp_size);
    let again = Query::parse(encoded.as_bytes()).and_then(|query| query.questions().next());
    assert_eq!(again.expect("our own query parses").name, question.name);
    check_reply(message, &question.name);
}

fn check_reply(mut message: Vec<u8>, name: &Name) {
    use RecordType::{A, Aaaa, Mx, Ptr, Srv, Txt};
    message[2] |= FLAG_RESPONSE.to_be_bytes()[0];
    let is_host =
        |host: &CStr| host.count_bytes() <= 253 && host.to_bytes().iter().all(u8::is_ascii_graphic);
    for record_type in [A, Aaaa, Ptr, Mx, Txt, Srv] {
        let Some(Reply::Final(Outcome { result: Ok(Answer { data, .. }), .. })) =
            reply::interpret(&message, name, record_type)
        else {
            continue;
        };
        assert!((1..message.len()).contains(&data.count()));
        assert!(match data {
            Data::A(all) => size_of_val(&all[..]) < message.len(),
            Data::Aaaa(all) => size_of_val(&all[..]) < message.len(),
            Data::Ptr(name) => name.is_some_and(|name| name.count_bytes() <= 253),
            Data::Mx(all) => all.iter().all(|mx| is_host(&mx.exchange)),
            Data::Txt(all) => all.iter().map(|txt| txt.length).sum::<usize>() < message.len(),
            Data::Srv(all) => all.iter().all(|srv| is_host(&srv.target)),
        });
    }
}

fn check_files(text: &[u8]) {
    let with_crlf = text.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
    assert_eq!(read_resolv_conf(&with_crlf), read_resolv_conf(text));

    let [hosts, hosts_with_crlf] = [text, &with_crlf].map(|text| {
        let mut hosts = Hosts::default();
        hosts.load(text).expect("there is memory");
        hosts
    });
    for name in text.split(u8::is_ascii_whitespace) {
        assert_eq!(hosts_with_crlf.find(&name.to_ascii_uppercase()), hosts.find(name));
    }
}

/// Uses each directive as the resolver would, and gives the fields of each.
fn read_resolv_conf(text: &[u8]) -> Vec<Vec<&[u8]>> {
    let mut options = Options::default();
    let mut fields_of = |directive| match directive {
        Directive::Nameserver(field) | Directive::Domain(field) => vec![field],
        Directive::Search(domains) => {
            let domains: Vec<&[u8]> = Iterator::collect(domains);
            let list = SearchList::new(domains.iter().copied()).expect("there is memory");
            let search = Search::new(b"a.b", list, options.ndots).expect("the name is valid");
            assert!(search.count() <= domains.len() + 1);
            domains
        }
        Directive::Options(fields) => {
            let fields: Vec<&[u8]> = Iterator::collect(fields);
            for (name, value) in fields.iter().map(|field| resolv_conf::split_option(field)) {
                let _ = options.set(name, value, ConfigFlags::all());
                assert!(
                    options.probe_delay(0)
                        <= options.probe_delay(u32::MAX).max(options.initial_probe_delay)
                );
            }
            fields
        }
    };
    resolv_conf::parse(text).map(&mut fields_of).collect()
}
