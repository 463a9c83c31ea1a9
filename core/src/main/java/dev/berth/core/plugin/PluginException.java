package dev.berth.core.plugin;

import static java.util.Objects.requireNonNull;

/** A plugin threw, or broke its contract. The call that raised this has changed nothing. */
public final class PluginException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final String plugin;

  /** Takes the names of the plugin and of the pod that it was asked about. */
  public PluginException(String plugin, String pod, Throwable cause) {
    super(
        "plugin \"%s\" failed on pod \"%s\": %s"
            .formatted(
                requireNonNull(plugin, "plugin"),
                requireNonNull(pod, "pod"),
                requireNonNull(cause, "cause")),
        cause);
    this.plugin = plugin;
  }

  /** The name of the plugin at fault. */
  public String plugin() {
    return plugin;
  }
}
