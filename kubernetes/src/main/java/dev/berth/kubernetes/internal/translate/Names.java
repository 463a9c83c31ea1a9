package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Strings.isNullOrEmpty;
import static com.google.common.base.Strings.nullToEmpty;

import com.google.common.base.Ascii;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import org.jspecify.annotations.Nullable;

/** The names under which a dispatcher knows Kubernetes objects. */
public final class Names {
  private static final int UUID_LENGTH = 36;
  private static final int SHORT_UID_LENGTH = 8;

  private Names() {}

  /** Returns {@link #ofPod(String, String, String)} for a pod. */
  public static String ofPod(HasMetadata pod) {
    ObjectMeta metadata = Fields.metadata(pod);
    return ofPod(Fields.namespace(metadata), nullToEmpty(metadata.getName()), metadata.getUid());
  }

  /**
   * Returns a name such as {@code ml/web-0#9f1c22ab}. The start of the UID tells a pod from an
   * earlier one of its name. A manifest has no UID, and gives {@code ml/web-0}.
   */
  public static String ofPod(String namespace, String name, @Nullable String uid) {
    if (isNullOrEmpty(uid)) {
      return inNamespace(namespace, name);
    }
    return inNamespace(namespace, name)
        + "#"
        + (isRandom(uid) ? uid.substring(0, SHORT_UID_LENGTH) : uid);
  }

  /** Only a random (version 4) UUID, as the API server gives, is safe to shorten. */
  private static boolean isRandom(String uid) {
    return uid.length() == UUID_LENGTH && uid.startsWith("-4", 13);
  }

  /** Returns the name of a gang or a budget, such as {@code ml/train}. */
  public static String inNamespace(String namespace, String name) {
    return namespace + "/" + name;
  }

  /** Names a gang that no other of that name may join, such as {@code train#jobset}. */
  static String ofRun(String name, String run) {
    return name + "#" + Ascii.toLowerCase(run);
  }

  /** Returns a pod's or gang's name as {@code namespace/name}. */
  public static String withoutUid(String name) {
    int mark = name.indexOf('#');
    return mark < 0 ? name : name.substring(0, mark);
  }
}
