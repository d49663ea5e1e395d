//! Closing the bufferevent of a connection, of whatever kind the program gave us.

use crate::bufferevent::{BufferEvent, Directions};
use crate::mem::Shared;
use crate::sys::{Fd, fd, net};

/// Stops all I/O and tells the peer so, even if the program holds a duplicate of the descriptor.
fn hang_up(transport: &BufferEvent) -> Option<Fd> {
    _ = transport.disable_hard(Directions::all());
    let socket = Some(transport.fd()).filter(|&socket| socket >= 0)?;
    // The peer may have reset the connection already.
    _ = net::shut_down_writing(socket);
    Some(socket)
}

/// Closes the socket under `transport`, and leaves every layer empty and ready for another.
pub fn close_socket(transport: &Shared<BufferEvent>) {
    let socket = hang_up(transport);
    transport.set_read_ahead(0);
    for layer in transport.layers() {
        // A pair has no descriptor to take away.
        _ = layer.set_fd(-1);
        layer.forget_notices();
        layer.input().clear();
        layer.output().clear();
    }
    if let Some(socket) = socket {
        _ = fd::close(socket);
    }
}

/// Frees `transport`, and sees to it that its socket is closed exactly once.
pub fn close_transport(transport: &Shared<BufferEvent>) {
    let socket = hang_up(transport).filter(|_| !transport.closes_fd());
    if let Some(socket) = socket {
        // What is below may be the program's to free, and must not close the number again.
        transport.layers().skip(1).for_each(|layer| _ = layer.set_fd(-1));
        _ = fd::close(socket);
    }
    transport.free();
}
