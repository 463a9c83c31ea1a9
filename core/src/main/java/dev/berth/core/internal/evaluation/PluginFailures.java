package dev.berth.core.internal.evaluation;

import dev.berth.core.plugin.PluginException;
import java.util.Arrays;

/**
 * Blames a plugin for whatever it throws. A jar that lacks a library throws an error, and other
 * languages throw checked exceptions undeclared.
 */
public final class PluginFailures {
  private PluginFailures() {}

  /** Throws the cause itself if the JVM is out of memory, which any code could have met. */
  public static PluginException of(String plugin, String pod, Throwable cause) {
    if (cause instanceof OutOfMemoryError error) {
      error.addSuppressed(
          new PluginException(plugin, pod, new OutOfMemoryError(error.getMessage())));
      throw error;
    }
    return new PluginException(plugin, pod, cause);
  }

  /** Whether an error that {@link #of} passed on is known to have begun in a plugin. */
  public static boolean cameFromPlugin(Throwable error) {
    return Arrays.stream(error.getSuppressed()).anyMatch(PluginException.class::isInstance);
  }
}
