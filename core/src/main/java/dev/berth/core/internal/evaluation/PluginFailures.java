package dev.berth.core.internal.evaluation;

import dev.berth.core.plugin.PluginException;

/**
 * Blames a plugin for whatever it throws. A jar that lacks a library throws an error, and other
 * languages throw checked exceptions undeclared.
 */
public final class PluginFailures {
  private PluginFailures() {}

  /** Throws the cause itself if the JVM is out of memory, which any code could have met. */
  public static PluginException of(String plugin, String pod, Throwable cause) {
    if (cause instanceof OutOfMemoryError error) {
      throw error;
    }
    return new PluginException(plugin, pod, cause);
  }
}
