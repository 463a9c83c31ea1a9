package dev.berth.cluster;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Passes connections on to another loopback port, as a load balancer does. */
final class Relay implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket();
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final Set<Socket> silent = ConcurrentHashMap.newKeySet();

  private interface Work {
    void run() throws IOException;
  }

  Relay(int target) throws IOException {
    listener.bind(Loopback.address(0));
    inBackground(
        () -> {
          while (!listener.isClosed()) {
            Socket client = listener.accept();
            Socket server = new Socket(listener.getInetAddress(), target);
            sockets.addAll(List.of(client, server));
            inBackground(() -> copy(client, server));
            inBackground(() -> copy(server, client));
          }
        });
  }

  int port() {
    return listener.getLocalPort();
  }

  /** From now on the open connections carry nothing, and neither end is told. New ones work. */
  void silence() {
    silent.addAll(sockets);
  }

  private void copy(Socket from, Socket to) throws IOException {
    to.setTcpNoDelay(true);
    byte[] buffer = new byte[1 << 16];
    for (int count = 0; count >= 0; count = from.getInputStream().read(buffer)) {
      if (!silent.contains(from)) {
        to.getOutputStream().write(buffer, 0, count);
      }
    }
    if (!silent.contains(from)) {
      to.shutdownOutput();
    }
  }

  private static void inBackground(Work work) {
    Thread thread =
        new Thread(
            () -> {
              try {
                work.run();
              } catch (IOException closed) {
                // One end has gone, or the relay has.
              }
            });
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket socket : sockets) {
      socket.close();
    }
  }
}
