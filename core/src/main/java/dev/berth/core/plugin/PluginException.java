package dev.berth.core.plugin;

/** A plugin threw, or broke its contract. The call that raised this has changed nothing. */
public final class PluginException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final String plugin;

  /** Takes the names of the plugin and of the pod that it was asked about. */
  public PluginException(String plugin, String pod, Throwable cause) {
    super("plugin \"" + plugin + "\" failed on pod \"" + pod + "\": " + cause, cause);
    this.plugin = plugin;
  }

  /** The name of the plugin at fault. */
  public String plugin() {
    return plugin;
  }
}
