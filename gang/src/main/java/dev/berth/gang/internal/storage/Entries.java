package dev.berth.gang.internal.storage;

import dev.berth.gang.internal.policy.FairShare;

/** The keys and kinds of stored entries. Each text says what it is, so restoring needs no keys. */
final class Entries {
  static final String PREFIX = "v1;";

  static final String GANG = "gang";
  static final String MEMBER = "member";
  static final String USAGE = "usage";

  /** Also the key of its one entry. */
  static final String COUNTERS = "counters";

  static final String LAST_ATTEMPT = "lastAttempt";

  private Entries() {}

  static String key(String gang) {
    return GANG + "/" + Fields.escape(gang);
  }

  static String key(String gang, String pod) {
    return MEMBER + "/" + Fields.escape(gang) + "/" + Fields.escape(pod);
  }

  static String key(FairShare.Account account) {
    return USAGE + "/" + Fields.escape(account.queue()) + "/" + Fields.escape(account.user());
  }

  /** The brackets show a text that a narrow column has cut short. */
  static String text(String kind, Fields fields) {
    return PREFIX + new Fields().put(kind, fields).encode();
  }
}
