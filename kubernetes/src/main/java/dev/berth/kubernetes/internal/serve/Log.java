package dev.berth.kubernetes.internal.serve;

import java.lang.System.Logger.Level;

/** The extender's log. */
final class Log {
  static final System.Logger LOG = System.getLogger("dev.berth.kubernetes");

  private Log() {}

  static void info(String message) {
    LOG.log(Level.INFO, message);
  }

  static void warn(String message) {
    LOG.log(Level.WARNING, message);
  }
}
