//! Whether a connection's last bytes have arrived.
//!
//! Winsock does not count the bytes that the peer has yet to acknowledge. But the FIN comes after
//! them all, and the connection's state tells whether that has been acknowledged.

use std::net::{IpAddr, SocketAddr};
use std::slice;

use windows_sys::Win32::NetworkManagement::IpHelper as ip;
use windows_sys::Win32::Networking::WinSock as ws;

use super::table::Table;
use super::{Errno, Fd, net};

/// Whether the peer's system has taken all that was written to a socket which is now shut down.
pub fn has_delivered_all(fd: Fd) -> Result<bool, Errno> {
    const VERSION: u32 = 0;
    let mut info = ws::TCP_INFO_v0::default();
    // SAFETY: the request takes a version, and gives that version's structure.
    if unsafe { net::control(fd, ws::SIO_TCP_INFO, &VERSION, &mut info) }.is_ok() {
        return Ok(matches!(info.State, ws::TCPSTATE_FIN_WAIT_2 | ws::TCPSTATE_TIME_WAIT | ws::TCPSTATE_CLOSED));
    }
    // That request came with Windows 10, and Wine lacks it.
    let peer = net::peer_address(fd).ok().and_then(|peer| peer.inet());
    let Some((local, peer)) = net::local_address(fd)?.inet().zip(peer) else { return Ok(true) };
    Ok(listed_state(local, peer).is_none_or(|state| {
        matches!(state, ip::MIB_TCP_STATE_FIN_WAIT2 | ip::MIB_TCP_STATE_TIME_WAIT | ip::MIB_TCP_STATE_CLOSED)
    }))
}

/// Looks for a connection among all that the machine has.
fn listed_state(local: SocketAddr, peer: SocketAddr) -> Option<ip::MIB_TCP_STATE> {
    let ports = [local, peer].map(|address| address.port().to_be());
    let state = match peer.ip().to_canonical() {
        IpAddr::V4(peer) => find_row(ws::AF_INET, |row: &ip::MIB_TCPROW_OWNER_PID| {
            [row.dwLocalPort as u16, row.dwRemotePort as u16] == ports && row.dwRemoteAddr.to_ne_bytes() == peer.octets()
        })?.dwState,
        IpAddr::V6(peer) => find_row(ws::AF_INET6, |row: &ip::MIB_TCP6ROW_OWNER_PID| {
            [row.dwLocalPort as u16, row.dwRemotePort as u16] == ports && row.ucRemoteAddr == peer.octets()
        })?.dwState,
    };
    Some(state.cast_signed())
}

/// `Row` is the family's `MIB_TCP*ROW_OWNER_PID`.
fn find_row<Row: Copy>(family: ws::ADDRESS_FAMILY, is_wanted: impl Fn(&Row) -> bool) -> Option<Row> {
    let class = ip::TCP_TABLE_OWNER_PID_ALL;
    // SAFETY: the pointer and length describe the table.
    let table = Table::<u32>::fetch(|into, size| unsafe {
        ip::GetExtendedTcpTable(into.cast(), size, 0, family.into(), class, 0)
    })?;
    let (&count, rows) = table.as_slice().split_first()?;
    // SAFETY: that many rows follow the count, and they are plain integers of at most 32 bits.
    let rows = unsafe { slice::from_raw_parts(rows.as_ptr().cast::<Row>(), count as usize) };
    rows.iter().copied().find(is_wanted)
}
