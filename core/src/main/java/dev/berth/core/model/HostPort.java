package dev.berth.core.model;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import java.util.Locale;
import org.immutables.value.Value;

/** A port that a pod opens on its node. */
@Value.Immutable
public abstract class HostPort {
  private static final String EVERY_ADDRESS = "0.0.0.0";

  HostPort() {}

  /** Returns a TCP port on every address. */
  public static HostPort of(int port) {
    return of(port, "TCP", EVERY_ADDRESS);
  }

  /** Returns a port on one address. An empty address or {@code 0.0.0.0} means every address. */
  public static HostPort of(int port, String protocol, String address) {
    requireNonNull(protocol, "protocol");
    requireNonNull(address, "address");
    checkArgument(port >= 1 && port <= 65_535, "host port is %s; use 1 to 65535", port);
    return ImmutableHostPort.builder()
        .port(port)
        .protocol(protocol.isEmpty() ? "TCP" : protocol.toUpperCase(Locale.ROOT))
        .address(address.isEmpty() ? EVERY_ADDRESS : address)
        .build();
  }

  public abstract int port();

  public abstract String protocol();

  public abstract String address();

  /** Whether the two cannot be open on one node. */
  public final boolean conflictsWith(HostPort other) {
    requireNonNull(other, "other");
    return port() == other.port()
        && protocol().equals(other.protocol())
        && (address().equals(other.address())
            || address().equals(EVERY_ADDRESS)
            || other.address().equals(EVERY_ADDRESS));
  }
}
