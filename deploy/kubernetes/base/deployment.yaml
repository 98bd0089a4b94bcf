apiVersion: apps/v1
kind: Deployment
metadata:
  name: termsieve
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: termsieve}
      containers:
        - name: termsieve
          image: termsieve
          args:
            - run
            - --config=/etc/termsieve/termsieve.yaml
            - --set=http.listen=[::]:9731  # IPv4 and IPv6.
          ports:
            - {name: metrics, containerPort: 9731}
          # See docs/deploy.md for the measurements. Any replica may be elected learner.
          resources:
            requests: {cpu: 250m, memory: 768Mi}
            limits: {memory: 1536Mi}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 90
          # Fails only if the main loop has not turned for two minutes, never for want of Kafka.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 4
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/termsieve, readOnly: true}
            - {name: secrets, mountPath: /etc/termsieve-secrets, readOnly: true}
            - {name: tmp, mountPath: /tmp}  # The compiled kernels' cache.
      volumes:
        - name: config
          configMap: {name: termsieve}
        - name: secrets
          secret: {secretName: termsieve, optional: true, defaultMode: 288}  # 0440
        - name: tmp
          emptyDir: {sizeLimit: 256Mi}
