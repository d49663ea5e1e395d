//! Writing part of a file to a descriptor, which each system does in its own way.

use super::{Errno, Fd, fd};

#[cfg(all(target_os = "linux", not(feature = "models")))]
pub fn send(to: Fd, _is_socket: bool, file: Fd, offset: u64, len: usize) -> Result<usize, Errno> {
    let offset = &mut offset.cast_signed();
    nix::sys::sendfile::sendfile64(fd::borrow(to)?, fd::borrow(file)?, Some(offset), len)
}

#[cfg(not(all(target_os = "linux", not(feature = "models"))))]
pub fn send(to: Fd, is_socket: bool, file: Fd, offset: u64, len: usize) -> Result<usize, Errno> {
    // These two have `sendfile`, though only for sockets. To them a length of 0 means everything.
    #[cfg(any(target_os = "freebsd", target_vendor = "apple"))]
    if is_socket && len > 0 {
        use nix::sys::sendfile::sendfile;

        let (file, to, offset) = (fd::borrow(file)?, fd::borrow(to)?, offset.cast_signed());
        let (result, sent) = cfg_select! {
            target_os = "freebsd" => {{
                let flags = nix::sys::sendfile::SfFlags::empty();
                sendfile(file, to, offset, Some(len), None, None, flags, 0)
            }}
            _ => sendfile(file, to, offset, Some(len as i64), None, None),
        };
        // The call may send some bytes and still fail.
        return match result {
            Err(Errno::EAGAIN | Errno::EINTR) if sent > 0 => Ok(sent as usize),
            result => result.map(|()| sent as usize),
        };
    }
    let _ = is_socket;
    let mut memory = [0; 16384];
    let mut piece = super::Room::new(&mut memory[..len.min(16384)]);
    match super::file_range::read_exactly(file, offset, &mut piece) {
        // As `sendfile` does, send what the file has.
        Ok(()) | Err(super::file_range::TOO_SHORT) => fd::write(to, piece.filled_bytes()),
        Err(error) => Err(error),
    }
}
