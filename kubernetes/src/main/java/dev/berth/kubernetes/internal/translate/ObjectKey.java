package dev.berth.kubernetes.internal.translate;

/**
 * Names an object.
 *
 * @param namespace empty for a kind that has none
 * @param name empty to stand for all of the kind in the namespace
 */
public record ObjectKey(Kind kind, String namespace, String name) {
  /** Returns the key of the list that this object is in. */
  public ObjectKey list() {
    return new ObjectKey(kind, namespace, "");
  }
}
