package dev.berth.cli;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that make {@code berth serve} demand a certificate of every client. */
final class MutualTls {
  @Option(
      names = "--tls-keystore",
      paramLabel = "FILE",
      required = true,
      description = "The server's key and certificate, as PKCS #12.")
  private @Nullable Path keystore;

  @Option(
      names = "--tls-password-file",
      paramLabel = "FILE",
      required = true,
      description = "Holds the keystore's password.")
  private @Nullable Path passwordFile;

  @Option(
      names = "--tls-client-ca",
      paramLabel = "FILE",
      required = true,
      description = "PEM certificates, one of which must have signed each client's.")
  private @Nullable Path clientAuthorities;

  /** Throws {@link IllegalArgumentException}, naming the option, if a file cannot be used. */
  SSLContext context() {
    String reading = "--tls-password-file " + passwordFile;
    try {
      char[] password = Files.readString(requireNonNull(passwordFile)).strip().toCharArray();
      reading = "--tls-keystore " + keystore;
      KeyManagerFactory keys = keys(password);
      reading = "--tls-client-ca " + clientAuthorities;
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(keys.getKeyManagers(), trust().getTrustManagers(), null);
      return context;
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalArgumentException(reading + " cannot be used: " + e, e);
    }
  }

  private KeyManagerFactory keys(char[] password) throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance(requireNonNull(keystore).toFile(), password);
    if (store.size() == 0) {
      throw new KeyStoreException("it holds no key");
    }
    KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keys.init(store, password);
    return keys;
  }

  private TrustManagerFactory trust() throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    try (InputStream in = Files.newInputStream(requireNonNull(clientAuthorities))) {
      for (Certificate authority :
          CertificateFactory.getInstance("X.509").generateCertificates(in)) {
        store.setCertificateEntry("authority-" + store.size(), authority);
      }
    }
    if (store.size() == 0) {
      throw new CertificateException("it holds no certificate");
    }
    TrustManagerFactory trust =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(store);
    return trust;
  }
}
