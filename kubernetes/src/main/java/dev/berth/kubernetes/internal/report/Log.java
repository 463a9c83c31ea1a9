package dev.berth.kubernetes.internal.report;

import java.lang.System.Logger.Level;

/** The extender's log. */
public final class Log {
  static final System.Logger LOG = System.getLogger("dev.berth.kubernetes");

  private Log() {}

  public static void info(String message) {
    LOG.log(Level.INFO, message);
  }

  public static void warn(String message) {
    LOG.log(Level.WARNING, message);
  }
}
